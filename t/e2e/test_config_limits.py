"""Configurations past a limit are refused, in bounded memory."""

import json
import resource

import pytest

from lab.config_dir import ROOT
from lab.gateway import Gateway, memory_kib
from lab.starter import Starter
from lab.wire import is_sanitized

# The libraries' code takes the rest of 64 MiB.
DATA_CAP = 52 << 20
# A sanitizer needs more address space than any cap.
SANITIZED = is_sanitized()
# Fewer under a sanitizer, which is slow and measures nothing.
PAIRS = 50 if SANITIZED else 1000


def cap_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (DATA_CAP, DATA_CAP))


def in_etc(lines):
    return "arbiter:\n etc:\n" + "".join(f"  {line}\n" for line in lines)


def tower(first, step, levels=30):
    return in_etc([f"a0: {first}"] + [
        f"a{n + 1}: {step(n)}" for n in range(levels)])


BOMBS = {
    "aliases": tower("&a0 [x]", lambda n: f"&a{n + 1} [{f'*a{n},' * 9}]"),
    "aliased text": in_etc(["a: &a " + "x" * 500_000, f"b: [{'*a,' * 9000}]"]),
    "aliased depth": tower("&a0 []", lambda n: f"&a{n + 1} [[[*a{n}]]]"),
    "strings": tower("xx", lambda n: ("${.a%d}" % n) * 9),
    "lists": tower("[x]", lambda n: "[%s]" % (("'${..a%d}'," % n) * 9)),
    "shared text": in_etc(["a: " + "x" * 500_000,
                           "b: [%s]" % ("'${..a}'," * 9000)]),
    "chain": tower("${.a1}", lambda n: "${.a%d}" % (n + 2), 5000),
    "brackets": in_etc(["a: " + "[" * 200_000]),
    "braces": in_etc(["a: " + "${" * 200_000]),
    "nested chain": tower("${.a1}", lambda n: "${." * 64 + f"a{n + 2}"
                          + "}" * 64, 200),
    "overrides": "defaults: [%s]" % ("override g: a," * 300),
    "directives": "".join(f"%TAG !{n}! a\n" for n in range(60_000)) + "---",
    "size": "#" * (1 << 20) + "\n",
    "defaults": "arbiter: {policy: {imap: {p: {folder_access: {rules: [%s]}}}}}"
                % ("{}," * 40_000),
    "maps": in_etc(["a: [%s]" % ("{}," * 290_000)]),
    "values": in_etc(["a: [%s]" % ("1," * 500_000)]),
    "small lists": in_etc(["a: [%s]" % ("[1]," * 250_000)]),
    "pieces": in_etc(["a: " + "${a}" * 250_000]),
    "decoded": in_etc(["a: '[%s]'" % ("1," * 500_000),
                       "b: ${oc.decode:${.a}}"]),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_at_a_limit(conf, name):
    conf.write(ROOT, BOMBS[name].encode())
    assert "the limit " in conf.refusal(preexec_fn=cap_memory)


@pytest.mark.parametrize("fan_out, levels", [(2, 30), (1, 70)])
def test_includes_are_bounded(conf, fan_out, levels):
    conf.write(ROOT, "defaults: [f0]")
    conf.write(f"f{levels}.yaml", "")
    for n in range(levels):
        conf.write(f"f{n}.yaml", f"defaults: [{f'f{n + 1},' * fan_out}]")
    assert "the limit " in conf.refusal(preexec_fn=cap_memory)


def test_the_root_file_may_go_up_to_a_limit(conf):
    conf.write(ROOT, in_etc(["a: [%s]" % ("1," * 290_000)]).encode())
    assert conf.show("server.bind.port", preexec_fn=cap_memory) == 8075


def test_many_mistakes_below_a_long_key_cost_little(conf):
    conf.write(ROOT, in_etc(["? " + "k" * 400_000,
                             ": [%s]" % ("'${'," * 500)]).encode())
    assert "bad interpolation" in conf.refusal(preexec_fn=cap_memory)


def test_a_thousand_pairs_of_accounts_fit(tmp_path, lab, cleanup):
    """Each has a policy like no other, and all name one large ca_file."""
    bundle = tmp_path / "bundle.pem"
    bundle.write_text(lab.ca_file.read_text() * 100)
    site = Starter(tmp_path)
    site.add_account()
    site.edit(site.root_file, "port: 8075",
              f"port: {site.config['server']['bind']['port']}")
    selected = {"account": [], "policy": []}
    for path in list(site.config_dir.glob("arbiter/*/*/*.yaml")):
        text = path.read_text().replace("agent@", "bot@").replace(
            "exact: Sent", "exact: bot").replace(
            "\nverify_peer:", f"\nca_file: {bundle}\nverify_peer:")
        for number in range(PAIRS):
            copy = path.with_name(path.name.replace("bot", f"a{number}"))
            copy.write_text(text.replace("bot", f"a{number}"))
            copy.chmod(0o600)
            selected[path.parts[-3]].append(f"{path.parts[-2]}/{copy.stem}")
    site.plugins_file.write_text(json.dumps({"defaults": [
        {f"arbiter/{kind}": names} for kind, names in selected.items()]}))
    done = site.run("config check", preexec_fn=cap_memory)
    assert done.stdout.count("pair valid") == 2 * PAIRS
    site.run("config show --resolve", preexec_fn=cap_memory)

    gateway = Gateway(site, prefix=[] if SANITIZED else [
        "prlimit", f"--data={DATA_CAP}"])
    cleanup.callback(gateway.stop)
    for _ in range(2):
        gateway.reload()
    for number in (0, PAIRS - 1):
        policy = gateway.get(f"/api/v1/plugins/imap/policies/a{number}_policy")
        assert f'"allow_exact": "a{number}"' in json.dumps(policy)
    for pid in (gateway.pid, *gateway.workers()):
        assert SANITIZED or memory_kib(pid) < 56 * 1024
