#!/usr/bin/env bash
# Unpack Debian 12's ARM64 Python, and the wheels that the kernels need, into a folder for qemu.
set -euo pipefail
pip=$(realpath -s "$1") constraints=$(realpath constraints.txt)
mkdir -p "$2"/{lists/partial,cache/archives/partial,debs}
cd "$2"
touch status
apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
  -oDir::State::Lists="$PWD/lists" -oDir::State::status="$PWD/status" -oDir::Cache="$PWD/cache")
"${apt[@]}" update
(cd debs && "${apt[@]}" download python3.11-minimal libpython3.11-{minimal,stdlib} libc6 libgcc-s1 \
  libstdc++6 zlib1g libexpat1 libssl3 libffi8 libbz2-1.0 liblzma5 libuuid1 libcrypt1 libgomp1)
for package in debs/*.deb; do dpkg -x "$package" root; done
"$pip" install --quiet --constraint "$constraints" --target site --only-binary :all: \
  --platform=manylinux{2014,_2_27,_2_28}_aarch64 --python-version 3.11 \
  cloudpickle filelock gymnasium numba pettingzoo pillow psutil pydantic safetensors scipy tomli-w
