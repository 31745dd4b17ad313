# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Download and unpack Debian packages with a private apt state. Nothing is
# installed, so this needs no root and leaves /boot and services alone.

# The mirror that this machine's apt uses for the archive with the given label.
apt_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" |
		awk 'NR == 1'
}

# apt_open ARCH SUITE...: point apt at these suites until the calling shell ends.
# ARCH may be "source".
apt_open() {
	local arch=$1 type=deb suite main security mirror
	shift

	[[ $arch != source ]] || type=deb-src arch=amd64

	APT_DIR=$(mktemp -d "$CACHE/apt.XXXXXX")
	# In the background: on a disk that is mounted with discard, removing a source tree takes minutes.
	trap 'rm -rf "$APT_DIR" >/dev/null 2>&1 9>&- &' EXIT
	mkdir -p "$APT_DIR"/{lists,archives}/partial "$APT_DIR/none"
	touch "$APT_DIR/status"
	main=$(apt_mirror Debian)
	[[ $main ]] || die "apt knows no Debian mirror; run 'apt-get update' on a Debian machine"
	security=$(apt_mirror Debian-Security)
	for suite; do
		# A root from debootstrap names no security archive. Mirrors keep it beside the other.
		[[ $suite == *-security ]] && mirror=${security:-${main%/}-security} || mirror=$main
		echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >"$APT_DIR/sources.list"

	APT_OPTIONS=(
		-o "Dir::Etc::SourceList=$APT_DIR/sources.list"
		-o "Dir::Etc::SourceParts=$APT_DIR/none"
		-o "Dir::Etc::PreferencesParts=$APT_DIR/none"
		-o "Dir::State=$APT_DIR" -o "Dir::State::status=$APT_DIR/status"
		-o "Dir::Cache=$APT_DIR" -o Dir::Cache::pkgcache=pkgcache.bin
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
		-o APT::Install-Recommends=false -o "APT::Sandbox::User=$(id -un)"
		-o Acquire::Languages=none -o Acquire::Retries=3
		-o Debug::NoLocking=true
	)
	apt-get "${APT_OPTIONS[@]}" -qq --error-on=any update
}

# apt_download PACKAGE...: the packages and all that they depend on.
apt_download() {
	apt-get "${APT_OPTIONS[@]}" -qq --download-only install "$@" >/dev/null
}

# apt_download_only PATTERN SUITE PACKAGE...: those of them that match PATTERN.
apt_download_only() {
	local pattern=$1 suite=$2 list names
	shift 2

	list=$(apt-get "${APT_OPTIONS[@]}" --simulate -t "$suite" install "$@" |
		awk -v pattern="$pattern" \
			'$1 == "Inst" && $2 ~ pattern { print $2 "=" substr($3, 2) }')
	mapfile -t names <<<"$list"
	(cd "$APT_DIR/archives" && apt-get "${APT_OPTIONS[@]}" -qq download "${names[@]}")
}

# apt_source PACKAGE: its patched source, in a folder of that name in APT_DIR.
apt_source() (
	cd "$APT_DIR/archives" || exit
	apt-get "${APT_OPTIONS[@]}" -qq --download-only --only-source source "$1"
	dpkg-source --no-check --no-copy -x "$1"_*.dsc "../$1"
)

# apt_unpack DIR: everything downloaded so far, with a merged /usr.
apt_unpack() {
	local dir deb

	for dir in bin sbin lib lib64; do
		mkdir -p "$1/usr/$dir"
		ln -sfn "usr/$dir" "$1/$dir"
	done
	for deb in "$APT_DIR"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$1" --keep-directory-symlink --no-same-owner \
				--exclude=./usr/share/{doc,man,locale}
	done
}
