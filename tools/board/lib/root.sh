# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The toolchain root: a Debian system in the cache, and the way into it.

# shellcheck source=tools/board/lib/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

suite=trixie
root=$cache/root
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# Run a command as root of a private mount namespace. Packages hold files of
# several owners, so an ordinary user needs subordinate IDs.
as_root()
{
	local options=(--mount)

	((EUID == 0)) || options+=(--map-root-user --map-auto)
	${replace:+exec} unshare "${options[@]}" "$@"
}

# enter COMMAND...: run COMMAND inside the root.
enter()
{
	local extra

	mapfile -t extra < <(printf %s "${CSPERF_BIND-}")
	as_root "$top/tools/board/lib/enter" "$root" "$cache" /tmp "$top" "$PWD" "${extra[@]}" -- "$@"
}

check_host()
{
	local missing=()

	command -v apt-get >/dev/null ||
		die "the toolchain needs a Debian or Ubuntu host: apt-get is missing"
	command -v mmdebstrap >/dev/null || missing+=(mmdebstrap)
	[[ -e $keyring ]] || missing+=(debian-archive-keyring)
	((EUID == 0)) || command -v newuidmap >/dev/null || missing+=(uidmap)
	if ((${#missing[@]})); then
		((EUID == 0)) ||
			die "missing packages: run 'sudo apt-get install ${missing[*]}'"
		step "installing ${missing[*]} on the host" "$cache/logs/host.log" \
			install_on_host "${missing[@]}"
	fi
	check_privilege
}

check_privilege()
{
	local error

	error=$(as_root true 2>&1) ||
		die "no privilege to make a mount namespace ($error): run as root with" \
			"CAP_SYS_ADMIN, or allow user namespaces and list this user in /etc/subuid"
}

install_on_host()
{
	# One broken third-party source need not stop us.
	apt-get update || true
	DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# The host's Debian mirror. With none, as on Ubuntu, mmdebstrap picks its own.
host_mirror()
{
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --no-release-info --format '$(REPO_URI)' |
		awk '/\/debian\/$/ && !found++'
}

# How the host reaches its mirror, and what makes a throwaway system quick.
apt_options()
{
	apt-config dump | grep -iE '^Acquire::(Check-(Valid-Until|Date)|https?::Proxy)' || true
	cat <<-EOF
		Acquire::Languages "none";
		Acquire::Retries "3";
		APT::Install-Recommends "false";
		APT::Sandbox::User "root";
	EOF
}

bootstrap()
{
	local new=$root.partial mirror

	as_root rm -rf --one-file-system "$new"
	mirror=${CSPERF_MIRROR:-$(host_mirror)}
	apt_options >"$cache/apt.conf"
	as_root mmdebstrap --verbose --mode=root --variant=apt \
		--skip=chroot/mount --keyring="$keyring" --include=ca-certificates \
		--aptopt="$cache/apt.conf" --dpkgopt=force-unsafe-io \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		"$suite" "$new" ${mirror:+"$mirror"}
	grep -om1 '[a-z]*://[^ ]*' "$new/etc/apt/sources.list" >"$new/etc/mirror"
	printf '#!/bin/sh\nexit 101\n' >"$new/usr/sbin/policy-rc.d"
	chmod +x "$new/usr/sbin/policy-rc.d"
	mv "$new" "$root"
}

install_packages()
{
	local mirror backports

	mirror=$(<"$root/etc/mirror")
	cat >"$root/etc/apt/sources.list" <<-EOF
		deb $mirror $suite main
		deb-src $mirror $suite main
		deb $mirror $suite-backports main
		deb-src $mirror $suite-backports main
	EOF
	export DEBIAN_FRONTEND=noninteractive
	enter dpkg --add-architecture arm64
	echo 'man-db man-db/auto-update boolean false' | enter debconf-set-selections
	enter apt-get update
	# Finish what an interrupted run left half done.
	enter dpkg --configure -a || true
	enter apt-get install -y --fix-broken
	enter apt-get install -y --no-upgrade "$@"
	# An older root may have these from the main suite.
	mapfile -t backports < <(printf '%s\n' "$@" | grep /)
	enter apt-get install -y "${backports[@]}"
	enter apt-get clean
}

update_root()
{
	local stamp=$1 packages

	[[ ! -e $stamp ]] || return 0
	check_host
	if [[ ! -d $root ]]; then
		need_space 4000 "the toolchain"
		step "creating a Debian $suite root in $root" "$cache/logs/root.log" bootstrap
	fi
	mapfile -t packages < <(words "$top/tools/board/config/toolchain.packages")
	step "installing the toolchain's packages" "$cache/logs/packages.log" \
		install_packages "${packages[@]}"
	touch "$stamp"
}

setup_root()
{
	local stamp

	stamp=$root/.packages-$(digest <"$top/tools/board/config/toolchain.packages")
	[[ ! -e $stamp ]] || return 0
	locked "$cache/locks/root" update_root "$stamp"
}

# Replace this process by COMMAND, inside the toolchain.
exec_inside()
{
	[[ -z ${CSPERF_INSIDE-} ]] || exec "$@"
	setup_root
	check_privilege
	replace=1 enter "$@"
}

# Start the calling script again inside the toolchain, unless it is there.
restart_inside()
{
	[[ -n ${CSPERF_INSIDE-} ]] || exec_inside "$(realpath "$0")" "$@"
}
