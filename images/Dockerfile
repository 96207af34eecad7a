# Debian 12 has OpenVPN 2.6. Later OpenVPN releases never compress what they send.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

COPY packages.txt /usr/share/weaklink/packages.txt
# A base from bootstrap-base.sh has the packages already, so that build needs no network.
RUN if ! xargs dpkg --status </usr/share/weaklink/packages.txt >/dev/null 2>&1; then \
        apt-get update \
        && DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends </usr/share/weaklink/packages.txt \
        && rm -rf /var/lib/apt/lists/*; \
    fi
CMD ["sleep", "infinity"]
