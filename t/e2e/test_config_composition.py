"""Defaults lists, packages and overrides, through `config show`."""

import re

import pytest

from lab.config_dir import ROOT
from lab.manual import examples
from lab.starter import Starter

SERVER = """
    server:
      name: arbiter
      transport: https
      bind: {scheme: https, host: 127.0.0.1, port: 8076, path: ""}
      public: {scheme: https}
      tls: {source: SELF_SIGNED}
    deployment_scope: unknown
    discovery: {max_account_preview_limit: 25, max_operation_preview_limit: 25}
"""
SELECTIONS = """
      - arbiter/account:
        - imap/bot
        - smtp/bot
      - arbiter/policy:
        - imap/bot_policy
        - smtp/bot_policy
      - _self_"""
LOGIN = """
    guidance: ""
    policy: bot_policy
    host: ${oc.env:V_HOST}
    username: ${oc.env:V_USERNAME}
    password: ${oc.env:V_PASSWORD}
    verify_peer: true
    timeout_seconds: 30"""
BODIES = {
    "account/imap/bot": LOGIN.replace("V_", "IMAP_BOT_ACCOUNT_") + """
    description: IMAP account for (${.username})
    port: ${oc.env:IMAP_BOT_ACCOUNT_PORT,993}
    tls: implicit
    default_folder: INBOX
    folders:
      INBOX: {description: Incoming mail, kind: INBOX}
      Sent: {description: Sent mail, kind: SENT}
      Drafts: {description: Unsent mail, kind: DRAFTS}
    """,
    "account/smtp/bot": LOGIN.replace("V_", "SMTP_BOT_ACCOUNT_") + """
    description: SMTP account for (${.from_email})
    port: ${oc.env:SMTP_BOT_ACCOUNT_PORT,587}
    tls: starttls
    authenticate: true
    from_email: agent@example.com
    from_name: Arbiter
    sent_copy: {folder: null}
    """,
    "policy/imap/bot_policy": """
    folder_access:
      rules:
        - allow_glob: "*"
    operation_defaults:
      read: allow
      search: allow
      move: false
      mark_read: deny
      delete: deny
      folder_append: deny
      system_flags: {SEEN: read_only, FLAGGED: read_only, DRAFT: read_only}
      user_flags: {}
    folders:
      Sent: {folder_append: allow, system_flags: {SEEN: read_write}}
      Drafts:
        read: ???
        folder_append: allow
        system_flags: {SEEN: read_write, DRAFT: read_write}
    """,
    "policy/smtp/bot_policy": """
    limits: {max_messages_per_minute: 30, max_recipients_per_message: 10}
    idempotency: {expiration_days: 7}
    recipient_policy:
      allowed_recipients: [agent@example.com]
      blocked_recipients: []
      allowed_domain_patterns: []
      blocked_domain_patterns: []
    sent_copy: {enabled: true, on_failure: warn}
    """,
}
ENV = "".join(f"{plugin}_BOT_ACCOUNT_{line}\n" for plugin in ("IMAP", "SMTP")
              for line in ("HOST=mail.example", "USERNAME=me", "PASSWORD=pw"))


def write_records(conf):
    for name, body in BODIES.items():
        conf.write(f"arbiter/{name}.yaml", f"""
    # @package arbiter.{name.replace("/", ".")}
    defaults:
      - schema@_here_
      - _self_""" + body)


def plugins_layout(conf):
    write_records(conf)
    conf.write("../.arbiter.env", ENV)
    conf.write("plugins.yaml", "    defaults:" + SELECTIONS)
    conf.write(ROOT, """
  defaults:
    - arbiter_app_config_schema
    - plugins
    - _self_
  arbiter:
    env_file: ../.arbiter.env""" + SERVER)


def older_layout(conf):
    write_records(conf)
    conf.write(".env", ENV)
    conf.write("arbiter/server.yaml", "    # @package arbiter" + SERVER)
    conf.write(ROOT, """
    defaults:
      - arbiter_app_config_schema
      - arbiter: server""" + SELECTIONS + """
    arbiter: {env_file: .env}""")


@pytest.mark.parametrize("layout", [plugins_layout, older_layout])
def test_a_deployment_of_either_layout_loads(conf, layout):
    layout(conf)
    assert conf.check().count("account/policy pair valid") == 2
    assert conf.show("server.public.base_url") == "https://127.0.0.1:8076"
    account = conf.show("account.imap.bot")
    assert account["port"] == "${oc.env:IMAP_BOT_ACCOUNT_PORT,993}"
    assert repr(account["timeout_seconds"]) == "30.0"
    policy = conf.show("policy.imap.bot_policy")
    assert policy["folder_access"]["rules"][0]["deny_glob"] is None
    assert list(policy["folders"]) == ["Sent", "Drafts"]
    assert policy["folders"]["Drafts"]["read"] is None


@pytest.mark.parametrize("resave", [
    lambda text: b"\xef\xbb\xbf" + text,
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: text.rstrip(),
    lambda text: b"\n# A note\n" + text.replace(b"\n", b"  \n"),
], ids=["mark", "crlf", "no-newline", "padded"])
def test_files_read_the_same_however_they_were_saved(conf, resave):
    def reading():
        return (conf.run("config", "show").stdout,
                re.sub(r"\.yaml:\d+:", ".yaml:", conf.check()))

    older_layout(conf)
    before = reading()
    for path in [*conf.path.rglob("*.yaml"), conf.path / ".env"]:
        path.write_bytes(resave(path.read_bytes()))
    assert reading() == before


@pytest.mark.parametrize("overrides, active", [
    (["arbiter/account=[smtp/bot]"], {"smtp": ["bot"]}),
    (["arbiter/account=smtp/bot"], {"smtp": ["bot"]}),
    (["arbiter/account=imap/bot", "arbiter/account=smtp/bot"],
     {"smtp": ["bot"]}),
    (["~arbiter/account"], {}),
    (["arbiter/account=[]"], {}),
    (["~arbiter/account=imap/bot"], {"smtp": ["bot"]}),
    (["~arbiter/account/smtp"], {"imap": ["bot"]}),
    (["~arbiter/account", "+arbiter/account/smtp=bot"], {"smtp": ["bot"]}),
    (["arbiter/account=[]", "+arbiter/account=imap/bot"], {"imap": ["bot"]}),
    (["arbiter/account=smtp/example"], {"smtp": ["bot"]}),
    (["+arbiter/account/smtp@arbiter.account.smtp.two=example"],
     {"imap": ["bot"], "smtp": ["bot", "two"]}),
])
def test_a_group_override_changes_the_selection(conf, overrides, active):
    plugins_layout(conf)
    accounts = conf.show("account", *overrides)
    assert {name: list(each) for name, each in accounts.items()} == active


@pytest.mark.parametrize("defaults, expected", [
    ("[/g/a]", {"g": {"n": "a", "a": 1}, "n": "own"}),
    ("[/g/a@_here_]", {"n": "own", "a": 1}),
    ("[_self_, /g/a@_here_]", {"n": "a", "a": 1}),
    ("[/g/a@x.y]", {"x": {"y": {"n": "a", "a": 1}}, "n": "own"}),
    ("[/g/a@_global_.arbiter.etc.z]", {"z": {"n": "a", "a": 1}, "n": "own"}),
    ("[/g: [a, b]]", {"g": {"n": "b", "a": 1}, "n": "own"}),
    ("[/g: sub/c]", {"g": {"sub": {"n": "c", "d": 1}}, "n": "own"}),
    ("[/g@p: b]", {"p": {"n": "b"}, "n": "own"}),
    ("[/g: headed]", {"h": {"n": "headed"}, "n": "own"}),
    ("[/g@p: headed]", {"p": {"n": "headed"}, "n": "own"}),
    ("[/g: null, optional /g: absent]", {"n": "own"}),
    ("[/g: a, override /g: b]", {"g": {"n": "b"}, "n": "own"}),
    ("[/chooser, override /g: b]", {"g": {"n": "b"}, "n": "own"}),
    ("[/g@p: a, /g@q: a, override /g@q: b]",
     {"p": {"n": "a", "a": 1}, "q": {"n": "b"}, "n": "own"}),
    ("[../g/b@p]", {"p": {"n": "b"}, "n": "own"}),
])
def test_a_defaults_list_places_each_config(conf, defaults, expected):
    conf.write(ROOT, "defaults: [own/file]")
    conf.write("own/file.yaml",
               f"# @package arbiter.etc\ndefaults: {defaults}\nn: own")
    conf.write("chooser.yaml", "defaults: [g: a]")
    conf.write("g/a.yaml", "{n: a, a: 1}")
    conf.write("g/b.yaml", "n: b")
    conf.write("g/sub/c.yaml", "{defaults: [d], n: c}")
    conf.write("g/sub/d.yaml", "{n: d, d: 1}")
    conf.write("g/headed.yaml", "# Note\n\n# @package arbiter.etc.h\nn: headed")
    assert conf.show("etc") == expected


def test_a_schema_selected_late_undoes_no_restriction(conf):
    conf.write(ROOT, "defaults: [arbiter/policy: smtp/p]")
    conf.write("arbiter/policy/smtp/p.yaml", """
        # @package arbiter.policy.smtp.p
        defaults: [_self_, schema@_here_]
        recipient_policy: {allowed_recipients: [me@example.com]}""")
    assert conf.show("policy.smtp.p.recipient_policy.allowed_recipients") == [
        "me@example.com"]


@pytest.mark.parametrize("text", ["0123", "yes", "true", "1_000", "1:30", "1e3",
                                  "1.10", "0x1F", "+41"])
def test_a_text_setting_keeps_its_spelling(conf, text):
    conf.write(ROOT, f"""
        arbiter:
          etc:
            word: {text}
          account:
            imap:
              bot:
                host: {text}
                username: ${{arbiter.etc.word}}
                guidance: <${{arbiter.etc.word}}>""")
    account = conf.show("account.imap.bot", "--resolve",
                        f"arbiter.account.imap.bot.description={text}")
    assert [account[key] for key in
            ("host", "username", "description", "guidance")] == [
        text, text, text, f"<{text}>"]


def test_a_number_setting_is_a_plain_number_in_text(conf):
    conf.write(ROOT, "arbiter: {server: {bind: {port: 8_076}}}")
    assert conf.show("server.bind.base_url") == "https://127.0.0.1:8076"


def test_a_password_that_looks_like_a_number_logs_in(tmp_path, new_user):
    user = new_user(password="0123")
    site = Starter(tmp_path)
    site.add_account(plugins="imap,smtp")
    site.fill_in(user)
    site.edit(site.file("account", "imap/bot"),
              "${oc.env:IMAP_BOT_ACCOUNT_PASSWORD}", "0123")
    assert site.run("config check --live").stdout.count("check passed") == 2


def test_the_root_file_may_be_named_with_its_suffix(shell):
    for words in ("bootstrap --server", "env bootstrap", "config show"):
        shell.run("arbiter-server", "--config-name=a.yaml", *words.split())
    assert (shell.directory / "conf/a.yaml").exists()


def test_the_env_file_is_beside_where_a_linked_directory_really_is(shell):
    shell.run("arbiter-server", "--config-dir=real/c", "bootstrap", "--server")
    (shell.directory / "conf").symlink_to("real/c")
    shell.run("arbiter-server", "env", "bootstrap")
    assert (shell.directory / "real/.arbiter.env").exists()


@pytest.mark.parametrize("overrides, changes", [
    ("n=2 n=x", {"n": "x"}),
    ("n=", {"n": ""}),
    ("n=???", {"n": "???"}),
    ("m={b:2}", {"m": {"a": 1, "b": 2}}),
    ("+m={b:2}", {"m": {"a": 1, "b": 2}}),
    ("l=[z]", {"l": ["z"]}),
    ("l.1=z", {"l": ["x", "z"]}),
    ("l[0]=z", {"l": ["z", "y"]}),
    ("+p.q=null", {"p": {"q": None}}),
    ("++n=3 ++o=4", {"n": 3, "o": 4}),
    ("~m.a", {"m": {}}),
    ("~m.a=1 ~l.0=x", {"m": {}, "l": ["y"]}),
    ("+r.b=2", {"r": {"a": 1, "b": 2}}),
    ("n=${.m.a}", {"n": "${.m.a}"}),
])
def test_a_value_override_changes_the_tree(conf, overrides, changes):
    etc = {"n": 1, "m": {"a": 1}, "l": ["x", "y"], "r": "${.m}"}
    conf.write_tree(ROOT, {"arbiter": {"etc": etc}})
    arguments = [word.replace(key, "arbiter.etc." + key, 1)
                 for word in overrides.split() for key in [word.lstrip("+~")]]
    assert conf.show("etc", *arguments) == etc | changes


def test_what_an_override_adds_gets_its_defaults(conf):
    conf.write(ROOT, "")
    account = conf.show("account.imap.new",
                        "+arbiter.account.imap.new.port='1'")
    assert (account["port"], account["tls"]) == (1, "implicit")


def test_a_map_with_a_merge_key_is_one_map(conf):
    conf.write(ROOT, """
        defaults: []
        <<:
          arbiter:
            etc:
              base: &base {host: h}
              own: {<<: *base, url: "//${.host}"}""")
    assert conf.show("etc.own.url") == "//h"


def test_a_record_may_come_whole_from_an_interpolation(conf):
    conf.write(ROOT, """
        arbiter:
          etc:
            bind: {port: "9000"}
            shared: {host: mail.example, port: "143"}
          server: {bind: "${arbiter.etc.bind}"}
          account: {imap: {bot: "${arbiter.etc.shared}"}}""")
    assert conf.show("server.bind.base_url") == "https://127.0.0.1:9000"
    account = conf.show("account.imap.bot", "--resolve")
    assert (account["port"], account["tls"]) == (143, "implicit")


@pytest.mark.parametrize("override, words", [
    ("arbiter.server.bind.prot=1", "no such key; did you mean 'port'?"),
    ("+arbiter.server.bind.prot=1", "unknown key; did you mean 'port'?"),
    ("server.bind.port=1", "each begins with 'arbiter.'"),
    ("arbiter.etc.new=1", "put + before it"),
    ("+arbiter.server.bind.port=1", "exists already"),
    ("~arbiter.server.bind.port", "cannot be deleted"),
    ("~arbiter.etc.absent", "no such key"),
    ("~arbiter.etc.l=[b]", "not the one given"),
    ("++arbiter.etc.l.1=b", "no such key"),
    ("arbiter.server.bind.port=1,2", "sweeps are not supported"),
    ("arbiter.server.bind.port=1.5", "must be an integer"),
    ("arbiter.server.tls.source=cert-files", "did you mean 'CERT_FILES'?"),
    ("arbiter.server.bind.port", "expected key=value"),
    ("arbiter..server=1", "names with dots"),
    ("hydra.verbose=true", "hydra settings are not supported"),
    ("hydra/job_logging=none", "hydra settings are not supported"),
    ("arbiter/account=smtp/bot", "put + before it"),
    ("~arbiter/account", "no defaults list has such an entry"),
    ("+arbiter/account=smtp/bot", "'arbiter/account/smtp/bot' not found"),
    ("++arbiter/account=smtp/bot", "++ is for values"),
])
def test_a_bad_override_gives_its_reason(conf, override, words):
    conf.write(ROOT, "arbiter: {etc: {l: [a]}}")
    said = conf.refusal(override)
    assert said.startswith("Arbiter config error: override 1: ")
    assert words in said


@pytest.mark.parametrize("entry, words", [
    ("plugin", "there is no conf/plugin.yaml; did you mean 'plugins.yaml'?"),
    ("arbiter-server", "include cycle"),
    ("../outside", "outside the config directory"),
    ("g: ${x}", "interpolation is not supported"),
    ("g: ???", "needs a choice"),
    ("override hydra/job_logging: none", "hydra settings are not supported"),
    ("override g: a", "no defaults list has such an entry"),
    ("{g: a, h: b}", "one group"),
    ("[a]", "expected a name"),
    ("_self_", "listed twice"),
])
def test_a_bad_defaults_entry_gives_its_line(conf, entry, words):
    conf.write("plugins.yaml", "")
    conf.write(ROOT, f"defaults:\n- _self_\n- {entry}\n")
    said = conf.refusal()
    assert f"conf/{ROOT}:3: " in said and words in said


def test_a_missing_package_line_is_named(conf):
    plugins_layout(conf)
    path = conf.path / "arbiter/policy/imap/bot_policy.yaml"
    path.write_text(path.read_text().split("\n", 1)[1])
    assert ("bot_policy.yaml:1: the file must begin with the line "
            "'# @package arbiter.policy.imap.bot_policy'") in conf.refusal()


def test_the_examples_of_the_manual_load(conf):
    names = ("plugins.yaml", "arbiter/account/imap/bot.yaml",
             "arbiter/policy/imap/bot_policy.yaml")
    for name, text in zip(names, examples("arbiter-config.5"), strict=True):
        conf.write(name, text)
    conf.write(ROOT, "defaults: [plugins]")
    said = conf.check(env={"IMAP_BOT_ACCOUNT_PASSWORD": "x"})
    assert "pair valid" in said and "warn" not in said
