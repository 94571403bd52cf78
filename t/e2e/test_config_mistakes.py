"""What `config check` says of mistakes, and that it shows no secret."""

import os
import pwd

import pytest

from lab.config_dir import ROOT


SECRET = "hunter2"
ACCOUNT = "arbiter/account/imap/bot.yaml"


@pytest.fixture
def conf(conf):
    conf.write(".env", f"PW={SECRET}\nOTHER_PASSWORD={SECRET}\nUSER_NAME=me\n")
    conf.write(ROOT, """
        defaults:
          - arbiter/account: [imap/bot]
        arbiter:
          env_file: .env
          policy:
            imap:
              bot: {folder_access: {rules: [{allow_glob: "*"}]}}""")
    write_account(conf)
    return conf


def write_account(conf, line="", password="password: ${oc.env:PW}"):
    """The password is on line 4, and `line` is line 5."""
    conf.write(ACCOUNT, "# @package arbiter.account.imap.bot\n"
               "username: ${oc.env:USER_NAME}\nfolders: {INBOX: {}}\n"
               f"{password}\n{line}\n")


@pytest.mark.parametrize("line, words", [
    ("prot: 993", "prot: unknown key; did you mean 'port'?"),
    ("tls: implict", "tls: must be one of none, starttls, implicit; did you "
                     "mean 'implicit'?"),
    ("port: 99999", "port: must be an integer from 1 to 65535"),
    ("port: ${oc.env:USER_NAME}", "port: must be an integer from 1 to 65535 "
                                  "(it comes from USER_NAME)"),
    ("host:", "host: must be a string, but is empty or null"),
    ("policy: bto", "policy: unknown policy 'bto'"),
    ("host: ${oc.env:NO_HOST}", "host: environment variable NO_HOST is not "
                                "set"),
    ("host: ${.usernme}", "host: interpolation key '.usernme' does not exist; "
                          "did you mean 'username'?"),
    ("host: ${.host}", "host: interpolation cycle"),
    ("host: a${.folders}", "host: a list or map cannot be part of a string"),
    ("host: ${now:%Y}", "host: bad interpolation: the resolver 'now' is not"),
    ("host: ${secret_file:/absent}", "host: secret_file /absent: No such"),
    ("ca_file: /absent", "ca_file: /absent: No such file"),
])
def test_a_mistake_gives_file_line_key_and_reason(conf, line, words):
    write_account(conf, line)
    assert (f"conf/{ACCOUNT}:5: arbiter.account.imap.bot.{words}"
            in conf.refusal())


@pytest.mark.parametrize("override, words", [
    ("arbiter.server.transport=http", "must be https"),
    ("arbiter.server.bind.port=99999", "from 1 to 65535"),
    ("arbiter.server.workers=65", "from 1 to 64"),
    ("arbiter.server.user=no-such-user", "there is no user"),
    ("arbiter.server.public.base_url=http://h", "must be an https URL"),
    ("arbiter.server.public.host=https://h", "with no scheme or port"),
    ("arbiter.server.public.host=h/mail", "with no scheme or port"),
    ("arbiter.server.bind.host=127.0.0.1:80", "with no scheme or port"),
    ("arbiter.server.bind.host=", "must be a host name"),
    ("arbiter.limits.max_artifact_count=0", "at least 1"),
    ("arbiter.limits.max_blocking_workers=4097", "from 1 to 4096"),
    ("arbiter.account.imap.bot.host=???", "must be set"),
    ("+arbiter.account.imapp={a:{}}", "did you mean 'imap'?"),
    ("+arbiter.agent.a.token_sha256=abc", "SHA-256"),
])
def test_every_active_value_is_validated(conf, override, words):
    said = conf.refusal(override)
    assert f"override 1: {override.lstrip('+').split('=')[0]}: " in said
    assert words in said


def test_a_plugins_finding_names_the_variable(conf):
    write_account(conf, "host: ${oc.env:HOST}")
    said = conf.refusal(env={"HOST": "imaps://mail.example"})
    assert f"{ACCOUNT}:5: " in said and "see the variable HOST" in said


def test_one_broken_account_does_not_hide_the_others(conf):
    said = conf.refusal("+arbiter.account.imap.a.host=${oc.env:NO_HOST}",
                        "+arbiter.account.imap.b.port=0")
    assert "NO_HOST" in said and "imap.b.port" in said
    assert said.count("account/policy pair valid") == 1


@pytest.mark.parametrize("unused, meant", [
    ("other", "strict"), ("strcit", "strict"), ("unheard_of", "bot")])
def test_a_policy_that_no_account_uses_is_a_warning(conf, unused, meant):
    said = conf.check("+arbiter.account.imap.other={policy:strict}",
                      "+arbiter.policy.imap.strict=${.bot}",
                      f"+arbiter.policy.imap.{unused}=${{.bot}}")
    assert (f"imap.{unused}: no active account uses this policy, so it has no "
            f"effect; did you mean '{meant}'?") in said
    assert said.count("no active account") == 1


def test_a_policy_may_serve_only_as_a_source(conf):
    base = "+arbiter.policy.imap.base=${.bot}"
    assert "no active account" in conf.check(base)
    assert "no active account" not in conf.check(
        base, "+arbiter.etc.most=${arbiter.policy.imap.base.max_batch}")
    assert "no active account" not in conf.check(base.replace("base", "_base"))


def test_keys_that_start_with_an_underscore_are_no_plugins(conf):
    assert "pair valid" in conf.check("+arbiter.account._notes={a:1}")


@pytest.mark.parametrize("password", [
    f"password: [{SECRET}]", f"password: *{SECRET}", f"password: !{SECRET}",
    f"password: &{SECRET}", f"password: '{SECRET}", f"password: {SECRET}: x",
    f"password: {{{SECRET}}}", f"password {SECRET}: x", f"pasword: {SECRET}",
    f"password: a${{{SECRET}}}", f"password: a${{{SECRET}:x}}",
    f"password: a${{{SECRET}", f"password: a\npassword: {SECRET}",
    f"oauth2: {{client_secret: a,{SECRET}}}",
    f"oauth2: {{client_secret:{SECRET}}}",
    "port: ${oc.env:PW}", "tls: ${oc.env:PW}",
    "password: ${oc.env:PW}\nhost: ${oc.env:${.password}}",
    "password: ${oc.env:PW}\npolicy: ${.password}",
    "password: ${oc.env:PW}\nca_file: ${.password}",
])
def test_an_error_never_shows_a_password(conf, password):
    write_account(conf, password=password)
    said = conf.refusal()
    assert f"conf/{ACCOUNT}:" in said and SECRET not in said


@pytest.mark.parametrize("override", [
    f"arbiter.account.imap.bot.password={SECRET},x",
    f"arbiter.account.imap.bot.pasword={SECRET}",
    f"~arbiter.account.imap.bot.password={SECRET}", SECRET])
def test_a_bad_override_never_shows_a_password(conf, override):
    assert SECRET not in conf.refusal(override)


@pytest.mark.parametrize("line", [
    "description: for (${.password})",
    "description: ${oc.env:PW}",
    "guidance: ${oc.env:OTHER_PASSWORD}",
    "guidance: ${oc.select:absent,${oc.decode:${.password}}}",
    "default_folder: ${.password}",
])
def test_a_password_is_never_published(conf, line):
    write_account(conf, line)
    said = conf.refusal()
    assert f"{ACCOUNT}:5: " in said and "would show a password" in said
    assert SECRET not in said


def test_an_alias_of_a_password_is_as_secret(conf):
    write_account(conf, "guidance: *word", f"password: &word {SECRET}")
    assert "guidance: this would show a password" in conf.refusal()
    assert SECRET not in conf.run("config", "show").stdout


@pytest.mark.parametrize("setting", [
    "account.imap.bot.description=for (${.username})",
    "account.imap.bot.guidance=use 7token-7 here",
    "account.imap.bot.guidance=another account has 7refresh",
    "account.imap.bot.folders.INBOX.description=${oc.env:USER_NAME}",
    "account.imap.other.description=7token-7",
    "policy.imap.bot.folder_access.rules="
    "[{deny_glob:*},{allow_exact:7token-7}]",
    "server.public.base_url=https://example.org/7token-7"])
def test_nor_is_its_text_published_from_another_source(conf, setting):
    other = ("+arbiter.account.imap.other={policy:bot,username:me,oauth2:{"
             "token_url:https://example.org,client_id:c,"
             "client_secret:7token-7x,refresh_token:7refresh}}")
    env = {"USER_NAME": "7token-7", "PW": "7token-7"}
    conf.check(other, env=env)
    setting = setting.replace("(", "\\(").replace(")", "\\)")
    said = conf.refusal(other, f"++arbiter.{setting}", env=env)
    assert "also an account's password" in said and "7token" not in said


def test_that_refusal_does_not_quote_the_password(conf):
    write_account(conf, "description: ${.port} long-secret")
    said = conf.refusal(env={"PW": "long-secret"})
    assert "also an account's password" in said and "long-secret" not in said


def test_a_short_password_is_not_looked_for(conf):
    write_account(conf, "description: For testing")
    conf.check(env={"PW": "testing"})


def test_a_token_may_be_both_user_name_and_password(conf):
    assert "pair valid" in conf.check(
        "arbiter.account.imap.bot.username=${.password}")


@pytest.mark.parametrize("flags", [[], ["--resolve"]])
@pytest.mark.parametrize("password", [
    SECRET, "${arbiter.etc.word}", f"${{oc.env:UNSET,{SECRET}}}",
    f"{SECRET}${{.port}}", "${oc.env:PW}"])
def test_show_prints_no_password(conf, password, flags):
    write_account(conf, "description: ${.password}", f"password: {password}")
    word = SECRET if "word" in password else "plain"
    shown = conf.run("config", "show", *flags, f"+arbiter.etc.word={word}",
                     f"+arbiter.etc.spare.password={SECRET}").stdout
    assert SECRET not in shown and "password: <REDACTED>" in shown


def test_show_reads_no_source_and_redacts_what_depends_on_one(conf):
    conf.write(ROOT, """
        arbiter:
          server: {bind: {port: "${oc.env:UNSET,1}"}}
          etc:
            file: ${secret_file:/absent}
            part: a ${oc.env:UNSET} b
            name: ${arbiter.${oc.env:UNSET}}
            default: ${oc.select:absent,${.file}}
            list: ${oc.decode:${.file}}""")
    assert set(conf.show("etc", "--resolve").values()) == {"<REDACTED>"}
    assert conf.show("server.public.base_url") == "<REDACTED>"


def test_the_process_environment_wins_over_the_env_file(conf):
    write_account(conf, "policy: ${oc.env:POLICY}")
    conf.write(".env", "PW=x\nUSER_NAME=me\nPOLICY=from-file\n")
    assert "'from-file'" in conf.refusal()
    assert "pair valid" in conf.check(env={"POLICY": "bot"})


@pytest.mark.parametrize("source", ["${oc.env:P}", "${secret_file:~/p}"])
def test_text_from_outside_is_not_expanded_again(conf, shell, source):
    write_account(conf, f"policy: {source}")
    conf.write("../home/p", "${.host}\r\n\n")
    assert "unknown policy '${.host}'" in conf.refusal(env={"P": "${.host}"})


def test_a_secret_file_that_others_can_read_is_a_warning(conf):
    write_account(conf, password="password: ${secret_file:conf/pw}")
    path = conf.write("pw", SECRET)
    assert "chmod" not in conf.check()
    path.chmod(0o644)
    assert f"chmod 600 {path}" in conf.check()


@pytest.mark.parametrize("line", [
    "guidance: ${secret_file:conf/pw}",
    "description: for ${oc.select:absent,${secret_file:conf/pw}}",
    "guidance: ${oc.decode:${arbiter.etc.word}}"])
def test_a_secret_file_is_never_prose_for_agents(conf, line):
    conf.write("pw", SECRET)
    write_account(conf, line)
    assert "would show a secret_file" in conf.refusal(
        "+arbiter.etc.word=${secret_file:conf/pw}")


def test_a_user_name_from_a_secret_file_may_describe_its_account(conf):
    conf.write("name", "me")
    write_account(conf, "description: IMAP account for (${.username})")
    assert "pair valid" in conf.check(
        "arbiter.account.imap.bot.username=${secret_file:conf/name}")


def test_only_the_root_file_names_the_env_file(conf):
    assert "no effect" in conf.check("arbiter.env_file=absent")
    (conf.path / ".env").unlink()
    assert "env file not found: conf/.env" in conf.refusal()


@pytest.mark.parametrize("name, mode, remedy", [
    (".", 0o770, "go-w conf"), (".", 0o703, "go-w conf"),
    (".", 0o755, None), (".", 0o760, None),
    ("arbiter", 0o757, "go-w conf/arbiter"),
    ("arbiter/account/imap", 0o775, "go-w conf/arbiter/account/imap"),
    (ROOT, 0o644, f"640 conf/{ROOT}"), (ROOT, 0o660, f"640 conf/{ROOT}"),
    (ROOT, 0o640, None),
    ("spare/not active.yaml", 0o604, "640 'conf/spare/not active.yaml'"),
    ("notes/todo.txt", 0o666, None), ("notes", 0o777, None),
    (".env", 0o640, "600 conf/.env"), (".env", 0o400, None),
])
def test_unsafe_modes_are_refused_with_their_chmod(conf, name, mode, remedy):
    conf.write("spare/not active.yaml", "")
    conf.write("notes/todo.txt", "")
    (conf.path / "notes/loop").symlink_to(".")
    (conf.path / name).chmod(mode)
    if remedy is None:
        assert "pair valid" in conf.check()
    else:
        assert f"run: chmod {remedy}\n" in conf.refusal()
        assert conf.show("server.bind.port") == 8075


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can choose a group")
def test_a_directory_on_the_way_may_be_its_owners_groups_to_write(conf):
    between = conf.path / "arbiter/account"
    between.chmod(0o775)
    assert "pair valid" in conf.check()
    os.chown(between, -1, pwd.getpwnam("nobody").pw_gid)
    assert "chmod go-w conf/arbiter/account\n" in conf.refusal()


def test_a_link_is_judged_by_its_target(conf):
    target = conf.write("../elsewhere/linked.yaml", "", 0o666)
    (conf.path / "link.yaml").symlink_to(target)
    assert "chmod 640 conf/link.yaml" in conf.refusal()


@pytest.mark.parametrize("line", ["port:\xa0993", "limits:\n  port:\xa01"])
def test_a_no_break_space_is_named(conf, line):
    write_account(conf, line)
    assert "no-break space" in conf.refusal()


def test_an_empty_account_file_is_named(conf):
    conf.write(ACCOUNT, "")
    assert f"{ACCOUNT}: this file is selected, but empty" in conf.refusal()


def test_a_file_that_is_no_text_is_refused(conf):
    conf.write(ACCOUNT, b"host: a\ndescription: caf\xe9\n")
    assert f"{ACCOUNT}: line 2 is not UTF-8" in conf.refusal()
    (conf.path / ACCOUNT).unlink()
    os.mkfifo(conf.path / ACCOUNT, 0o600)
    assert f"{ACCOUNT}: not a regular file" in conf.refusal()
