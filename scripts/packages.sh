# shellcheck shell=bash
# The Debian packages that earviz needs, and how the missing ones are installed. Sourced by the other scripts.

BUILD_PACKAGES=(gcc libc6-dev make pkg-config libzstd-dev zlib1g-dev libcjson-dev libpcre2-dev libcairo2-dev
    libpq-dev libmariadb-dev libmicrohttpd-dev libyaml-dev fonts-dejavu-core)
TEST_PACKAGES=(libcmocka-dev python3-pytest python3-pytest-xdist python3-selenium python3-pil python3-numpy zstd strace
    python3-h5py python3-pandas r-base-core gfortran
    postgresql mariadb-server mariadb-client chromium chromium-driver firefox-esr prometheus poppler-utils lmod man-db git
    clang libclang-rt-dev slurmctld slurmd slurm-client iproute2)
LINT_PACKAGES=(clang-format clang-tidy shellcheck mypy)
export BUILD_PACKAGES TEST_PACKAGES LINT_PACKAGES

# The tests start servers of their own on private sockets. Those of the packages must not start listening.
SERVICES=(postgresql mariadb prometheus slurmctld slurmd munge)

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

# Runs as root.
install_without_services() (
    local policy=/usr/sbin/policy-rc.d new=() service
    for service in "${SERVICES[@]}"; do
        is_installed "$service" || new+=("$service")
    done
    if [ ! -e $policy ]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy
        chmod +x $policy
    fi
    apt-get -qq -o DPkg::Lock::Timeout=300 update || true
    DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
        install --no-install-recommends "$@" >/dev/null || exit
    for service in "${new[@]}"; do
        if is_installed "$service" && [ -d /run/systemd/system ]; then
            systemctl disable --quiet "$service" || true
        fi
    done
)

# install_missing PACKAGE... installs those that are missing, or says how to. What it cannot install may be
# there by other means, so it goes on either way, and the build or the tests name what they lack.
install_missing() {
    local missing=() package
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed; docs/administration.md lists the packages." >&2
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}"
    if [ "$(id -u)" = 0 ]; then
        install_without_services "${missing[@]}"
    elif ! sudo bash -c "$(declare -p SERVICES; declare -f is_installed install_without_services)"'
            install_without_services "$@"' - "${missing[@]}"; then
        echo "Ask an administrator for: apt-get install --no-install-recommends ${missing[*]}" >&2
    fi
}

# Fetches uPlot and d3 as package-lock.json pins them, unless they are there, as in a release archive.
fetch_page_libraries() {
    [ -f node_modules/uplot/LICENSE ] && [ -f node_modules/d3/LICENSE ] && return
    command -v npm >/dev/null || install_missing npm ca-certificates
    npm ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error ||
        echo "npm could not fetch uPlot and d3; earviz is built without its HTML pages." >&2
}
