# How many values each directive takes in OpenVPN 2.6 or 2.7, as fewest-most. It starts with no other number.
0-0: >
  allow-pull-fqdn allow-recursive-routing auth-nocache auth-user-pass-optional block-ipv6 block-outside-dns
  ccd-exclusive client client-cert-not-required client-to-client comp-noadapt dhcp-release dhcp-renew disable
  disable-occ down-pre duplicate-cn errors-to-stderr fast-io float ifconfig-noexec ifconfig-nowarn
  machine-readable-output management-client management-client-auth management-forget-disconnect management-hold
  management-query-passwords management-query-proxy management-query-remote management-signal management-up-down mlock
  mtu-test mute-replay-warnings no-name-remapping no-replay nobind opt-verify passtos persist-key persist-local-ip
  persist-remote-ip persist-tun ping-timer-rem pkcs11-id-management pull push-peer-info push-reset register-dns
  remote-random remote-random-hostname route-noexec route-nopull single-session suppress-timestamps tcp-nodelay
  tls-client tls-exit tls-server tun-ipv6 up-delay up-restart username-as-common-name vlan-tagging
0-1: >
  askpass auth-user-pass bind comp-lzo compress daemon engine explicit-exit-notify max-routes multihome preresolve
  route-gateway route-metric syslog topology verify-client-cert
0-2: >
  ifconfig ifconfig-ipv6 mssfix replay-window route-delay tun-mtu
0-3: >
  route-ipv6
0-4: >
  route server-bridge
1-1: >
  allow-compression auth auth-gen-token-secret auth-retry auth-token auth-token-user bcast-buffers ca capath cd cert
  chroot cipher client-config-dir config connect-retry-max connect-timeout cryptoapicert data-ciphers
  data-ciphers-fallback dev dev-node dev-type dh ecdh-curve extra-certs gremlin group hand-window ifconfig-ipv6-pool
  iproute iroute-ipv6 key key-direction link-mtu lladdr log log-append lport management-client-group
  management-client-user management-log-cache mark max-clients max-packet-size max-routes-per-client memstats mode
  mtu-disc mute nice ns-cert-type override-username ping ping-exit ping-restart pkcs11-id pkcs11-pin-cache pkcs12 port
  proto proto-force push push-remove rcvbuf remap-usr1 remote-cert-eku remote-cert-tls reneg-bytes reneg-pkts
  replay-persist resolv-retry route-ipv6-gateway route-method route-table rport script-security server-ipv6
  server-poll-timeout session-timeout shaper sndbuf status-version tap-sleep tcp-queue-limit tls-cert-profile tls-cipher
  tls-ciphersuites tls-crypt-v2-verify tls-export-cert tls-groups tls-timeout tls-version-max tmp-dir tran-window
  tun-mtu-extra txqueuelen user verb vlan-accept vlan-pvid windows-driver writepid x509-track
1-2: >
  compat-mode connect-retry fragment ifconfig-ipv6-push ifconfig-pool-persist inactive iroute prng reneg-sec secret
  setenv-safe stale-routes-check status tls-auth tls-crypt tls-crypt-v2 tls-version-min tun-mtu-max verify-x509-name
1-3: >
  http-proxy-option ip-win32 local remote socks-proxy
1-4: >
  http-proxy
1-15: >
  auth-user-pass-verify bind-dev client-connect client-crresponse client-disconnect dns-updown down http-proxy-user-pass
  ignore-unknown-option ipchange learn-address pkcs11-private-mode pkcs11-providers plugin providers route-pre-down
  route-up setenv tls-crypt-v2-max-age tls-verify up x509-username-field
2-2: >
  connect-freq connect-freq-initial hash-size ifconfig-push-constraint keepalive pull-filter
2-3: >
  ifconfig-pool ifconfig-push management port-share server static-challenge
2-15: >
  keying-material-exporter
4-4: >
  client-nat
