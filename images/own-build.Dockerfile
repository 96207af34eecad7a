# Puts your own OpenVPN into an image for --image. Copy this file into OpenVPN's source tree, and there run:
#   weaklink image && docker build --tag my-openvpn --file own-build.Dockerfile .
FROM weaklink-node AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    autoconf automake gcc libc6-dev libcap-ng-dev liblz4-dev liblzo2-dev libnl-genl-3-dev libssl-dev libtool make pkg-config
COPY . /source
WORKDIR /source
# The lab never uses kernel offload (DCO), but a gate fails a build that has lost it.
RUN autoreconf --install --force && ./configure --enable-dco --disable-plugins && make -j"$(nproc)" -C src

FROM weaklink-node
# This folder comes first on the PATH.
COPY --from=build /source/src/openvpn/openvpn /usr/local/sbin/openvpn
