#!/usr/bin/env bats
load common

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "make scenario asks for a name" {
    run -2 in_checkout scenario NAME=
    [[ $output == *"make scenario NAME=quick"* ]]
}

@test "a name stays text" {
    needs_a_lab
    run -2 in_checkout scenario BACKEND=netns NAME="quick; touch $PWD/made"
    [[ $output == *"There is no scenario"* && ! -e made ]]
}

@test "make list names scenarios and CPUs" {
    run -0 in_checkout list
    [[ $output == *pentium4-study* && $output == *pi3b-plus* ]]
}

@test "without the right to install, set-up prints the command" {
    mkdir bin
    ln -s "$(command -v dirname)" "$(command -v id)" bin
    run -3 env PATH="$PWD/bin" SYSTEM_PATH= BACKEND=netns "$ROOT/scripts/setup.sh" lab
    [[ $output == *"sudo apt-get install -y openvpn iperf3 iproute2"* ]]
}

@test "shards made by make scenario are joined by make merge" {
    needs_a_lab
    printf 'cpu: host\nlink_rate: [10mbit, 20mbit]\nseconds: 0.3\nrepeats: 1\n' >two.yaml
    for shard in 1 2; do
        in_checkout scenario BACKEND=netns NAME="$PWD/two.yaml" ARGS="--shard $shard/2 --jobs 2 --out $PWD/shards/$shard"
    done
    in_checkout merge ARGS="$PWD/shards/* --out $PWD/whole"
    [ "$(grep -c ',ok,' whole/summary.csv)" -eq 2 ]
}

@test "make clean removes a killed run's lab, and nothing else" {
    needs_a_lab
    bystander=weaklink-bystander$$-0-device
    ip netns add "$bystander"
    before=$(ip netns list | sort)
    mkfifo said
    "$VENV/bin/weaklink" run quick --backend netns --out out >/dev/null 2>said 3>&- &
    grep -q '^Sample\|^Calibrating' said
    kill -KILL $!
    wait $! || true
    left=$(ip netns list | sort)
    in_checkout clean
    after=$(ip netns list | sort)
    ip netns delete "$bystander"
    [[ $left != "$before" && $after == "$before" ]]
}

@test "a profile's name stays text" {
    needs_a_lab
    echo 'like: n100' >"box(1) \$x.yaml"
    run -2 in_checkout validate BACKEND=netns CPU="$PWD/box(1) \$x.yaml"
    [[ $output == *"box(1) \$x.yaml has no published tunnel figures"* ]]
}
