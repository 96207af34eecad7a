# Why each of OpenVPN's directives is left out of a scenario. A gate passes a change to one only if its group is
# harmless. comparison.py adds limits for `verb` and `reneg-sec`, and judges the transport in `remote` and `local`.
# `disable-dco` and `topology` are judged by what they do to kernel offload, and `push` by what it pushes.
directives:
- why: the lab makes its own keys, and opens no file of yours
  harmless: true
  directives: >
    ca capath cert key dh pkcs12 secret tls-auth tls-crypt tls-crypt-v2 key-direction crl-verify extra-certs askpass
    auth-user-pass auth-token auth-token-user auth-gen-token auth-gen-token-secret peer-fingerprint verify-hash
    cryptoapicert pkcs11-id pkcs11-providers http-proxy-user-pass static-challenge pkcs11-cert-private pkcs11-id-management
    pkcs11-pin-cache pkcs11-private-mode pkcs11-protected-authentication keying-material-exporter x509-track

- why: the lab runs no script or plugin
  harmless: true
  directives: >
    up down down-pre up-delay up-restart route-up route-pre-down ipchange plugin script-security client-connect
    client-disconnect client-crresponse learn-address auth-user-pass-verify tls-verify tls-crypt-v2-verify
    tls-export-cert iproute dns-updown setenv setenv-safe

- why: the file that it names is read in its place
  harmless: true
  directives: >
    config

- why: the lab tries no options for single clients; a gate compares their files
  harmless: true
  directives: >
    client-config-dir

- why: the lab has its own addresses and routes
  harmless: true
  directives: >
    remote remote-random remote-random-hostname local port lport rport bind bind-dev nobind float multihome resolv-retry
    server server-ipv6 server-bridge topology ifconfig ifconfig-ipv6 ifconfig-pool ifconfig-ipv6-pool
    ifconfig-pool-persist ifconfig-push ifconfig-noexec ifconfig-nowarn route route-ipv6 route-gateway
    route-ipv6-gateway route-metric route-delay route-method route-noexec route-nopull iroute redirect-gateway
    redirect-private dhcp-option dns block-outside-dns block-ipv6 register-dns tun-ipv6 client-to-client dev-node lladdr
    mark ip-win32 allow-pull-fqdn allow-recursive-routing connection
    ifconfig-ipv6-push iroute-ipv6 max-routes-per-client stale-routes-check dhcp-renew dhcp-release tap-sleep disable
    ifconfig-push-constraint route-table max-routes preresolve

- why: they concern logging in, not the data channel
  harmless: true
  directives: >
    client pull mode tls-client tls-server tls-cipher tls-ciphersuites tls-groups tls-version-min tls-version-max
    tls-cert-profile tls-timeout tls-exit ecdh-curve remote-cert-tls remote-cert-ku remote-cert-eku ns-cert-type
    verify-x509-name x509-username-field verify-client-cert client-cert-not-required username-as-common-name
    duplicate-cn auth-nocache auth-retry auth-user-pass-optional key-method hand-window tran-window reneg-sec
    push-peer-info opt-verify max-clients connect-freq single-session disable-occ connect-freq-initial no-name-remapping
    allow-deprecated-insecure-static-crypto ccd-exclusive override-username tls-crypt-v2-max-age

- why: they do not affect throughput
  harmless: true
  directives: >
    verb mute mute-replay-warnings log log-append syslog status status-version suppress-timestamps
    machine-readable-output daemon writepid user group chroot cd tmp-dir persist-key persist-tun persist-remote-ip
    persist-local-ip keepalive ping ping-exit ping-restart ping-timer-rem inactive connect-retry connect-retry-max
    connect-timeout server-poll-timeout explicit-exit-notify remap-usr1 management management-hold
    management-query-passwords management-client management-client-auth ignore-unknown-option echo mlock
    session-timeout management-client-group management-client-user management-forget-disconnect management-log-cache
    management-query-remote management-signal management-up-down replay-persist memstats socks-proxy-retry
    errors-to-stderr

- why: they may affect speed, but the lab cannot try them
  directives: >
    link-mtu tun-mtu-extra tun-mtu-max mtu-disc mtu-test max-packet-size shaper tcp-nodelay socket-flags tcp-queue-limit
    bcast-buffers nice engine keysize no-replay no-iv replay-window reneg-bytes reneg-pkts passtos http-proxy
    http-proxy-option socks-proxy port-share scramble prng windows-driver vlan-tagging vlan-accept vlan-pvid
    providers pull-filter push-remove push-reset client-nat hash-size gremlin management-query-proxy

- why: the lab never uses kernel offload; with it, a real box can be several times as fast
  harmless: true
  directives: >
    disable-dco

- why: these apply to the clients, and the lab gives both ends the device's settings
  directives: >
    push

# The keys around OpenVPN's own in OpenWrt's and NetworkManager's files that a gate lets change. Each is a pattern,
# some with the values that are harmless.
harmless_around: >
  id uuid timestamp autoconnect[\w-]* permissions zone name description hostname interface-name
  user-name username password [\w-]*-pass [\w-]*-flags persistent timeout proxy-port proxy-retry
  connection-type=(tls|password|password-tls) (private|public|preshared)-key persistent-keepalive
  ip6?addr netmask broadcast macaddr ip6(assign|gw|hint|prefix|ifaceid|-privacy) ula-prefix address(es)?\d* addr-gen-mode
  allowed-ips endpoint-(host|port) listen-port dhcp-[\w-]* dns[\w-]* peerdns method may-fail ignore-auto-[\w-]*
  route[\w-]* routing-rule\d* never-default defaultroute gateway target metric table lookup priority src dest interface
  proto=(static|dhcp|dhcpv6|none) device ifname ports type=bridge
