# shellcheck shell=bash disable=SC2034
# Sourced by ./run and .ci/run.
build_packages=(g++ cmake ninja-build nlohmann-json3-dev libcli11-dev catch2 libbenchmark-dev
  python3 python3-dev python3-venv)

# Elsewhere than on Debian and Ubuntu this installs nothing, and CMake names what it lacks.
install_missing() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
