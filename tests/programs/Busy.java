// SPDX-License-Identifier: GPL-2.0-only
// Spins in compiled code, twenty calls deep.
public class Busy {
    static volatile long sink;

    static long descend(int levels) {
        if (levels > 0)
            return descend(levels - 1) + 1;
        long sum = 0;
        for (int i = 0; i < 100000; i++)
            sum = sum * 31 + i;
        return sum;
    }

    public static void main(String[] words) {
        for (int i = 0; i < 8000; i++)
            sink = descend(20);
    }
}
