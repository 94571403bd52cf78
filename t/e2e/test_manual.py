"""The README's steps, and the manual's plugin, as a newcomer meets them."""

import json
import os
import re
import shlex
import subprocess

from lab.deployment import Deployment, program
from lab.gateway import Gateway
from lab.manual import TOP, examples, readme_examples
from lab.messages import compose


def serve_as_written(deployment, cleanup, env=None):
    """Serve the files that the commands wrote, on a free port."""
    deployment.write = lambda: None
    deployment.server_data_dir = (deployment.shell.home
                                  / ".local/state/arbiter/server")
    port = deployment.config["server"]["bind"]["port"]
    gateway = Gateway(deployment, f"arbiter.server.bind.port={port}", env=env)
    cleanup.callback(gateway.stop)
    return gateway


def test_the_readme_turns_an_empty_directory_into_a_served_mailbox(
        tmp_path, lab, user, cleanup):
    user.mailbox.add(compose("For the newcomer"))
    deployment = Deployment(tmp_path)
    env = {"SSL_CERT_FILE": str(lab.ca_file)}

    def run(lines):
        return [deployment.shell.run(*shlex.split(line), env=env)
                for line in lines]

    scaffold, start, calls = (block.splitlines() for block in
                              readme_examples("Serve your own mailbox"))
    run(scaffold)
    accounts = {"IMAP": user.imap_account(), "SMTP": user.smtp_account()}
    env_file = tmp_path / ".arbiter.env"
    env_file.write_text(re.sub(
        r"^(?:# )?((\w+)_BOT_ACCOUNT_(\w+))=.*",
        lambda line: f"{line[1]}={accounts[line[2]][line[3].lower()]}",
        env_file.read_text(), flags=re.M))

    assert start.pop() == "arbiter-server serve"
    checked, added = run(start)
    assert checked.stdout.count("live account check passed") == 2
    gateway = serve_as_written(deployment, cleanup, env)
    env = {"ARBITER_URL": gateway.url, "ARBITER_TOKEN": added.stdout.strip(),
           "ARBITER_TLS_PIN": re.findall(r"sha256//\S+", added.stderr)[0]}
    message, = json.loads(run(calls)[-1].stdout)["result"]["messages"]
    assert message["subject"] == "For the newcomer"
    assert "imap:list_messages" in run(["arbiter-server audit"])[0].stdout

    host = json.loads(readme_examples("Connect an MCP host")[0])
    entry = host["mcpServers"]["mail"]
    assert set(entry["env"]) < set(env)
    assert "imap_list_messages" in deployment.shell.run(
        entry["command"], *entry["args"], env=env,
        input='{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n').stdout


def server_commands(blocks):
    return re.findall(r"^arbiter-server [^&\n]*[^&\s]", "".join(blocks), re.M)


def test_the_manual_sets_up_by_the_readmes_steps():
    steps = server_commands(readme_examples("Serve your own mailbox"))
    assert server_commands(examples("arbiter-server.8")) == steps
    # The package has made the root file, and the service does the serving.
    assert server_commands(examples(
        "arbiter-daemon.7", "RUNNING AS A SERVICE")) == steps[1:-1]


def test_the_examples_for_providers(shell):
    preset = examples("arbiter-providers.7", "DESCRIPTION")[0]
    shell.run("arbiter-server", "bootstrap", "--server")
    shell.run(*shlex.split(preset.replace("\\\n", "")))
    account = shell.directory / "conf/arbiter/account/imap/bot.yaml"
    assert "imap.fastmail.com" in account.read_text()


def test_a_backup_restores_and_a_broken_one_changes_nothing(
        tmp_path, deployment, serve, user):
    def run(block, **variables):
        assert " -C / " in block, "it must not reach the real directories"
        script = block.replace("/root", str(tmp_path)).replace(
            "-C /", f"-C {tmp_path}/top").replace("systemctl", "true")
        return subprocess.run(["sh", "-c", script], capture_output=True,
                              env={**os.environ, **variables}).returncode

    def send(key):
        gateway = serve(**directories)
        gateway.call("smtp:send_email", to=[user.address], subject=key,
                     text_body="Hi", idempotency_key=key)
        gateway.stop()
        return len(user.sent)

    back_up, restore = examples("arbiter-daemon.7", "BACKUP")
    (tmp_path / "top/etc/arbiter").mkdir(parents=True)
    directories = {"storage": {
        "plugin_data_dir": str(tmp_path / "top/var/lib/arbiter/plugins")}}
    assert (send("early"), run(back_up), send("late")) == (1, 0, 2)
    whole, = tmp_path.glob("arbiter-*.tar.gz")
    broken = tmp_path / "broken.tar.gz"
    broken.write_bytes(whole.read_bytes()[:-20])

    assert run(restore, backup=str(broken)) != 0
    assert send("late") == 2
    assert run(restore, backup=str(whole)) == 0
    assert (send("early"), send("late")) == (2, 3)


def test_the_readme_lists_every_page():
    listed = readme_examples("Manual")[0]
    assert sorted(re.findall(r"^\S+", listed, re.M)) == sorted(
        page.name for page in (TOP / "man").glob("*.[1-9]"))


def test_the_manuals_plugin_works(tmp_path, monkeypatch, cleanup):
    source = tmp_path / "echo.c"
    source.write_text(
        examples("arbiter-plugin.7")[1] + "const struct plugin *const "
        "plugin_registry[] = { &echo_plugin, NULL };\n")
    subprocess.run(
        ["make", "--silent", "-C", program("arbiter-server").parent, "--eval",
         f"example: ; $(COMPILE) -w {source} master/main.o $(AM_LDFLAGS) "
         f"$(LDFLAGS) $(server_libraries) -o {tmp_path}/arbiter-server",
         "example"], check=True)
    monkeypatch.setenv("ARBITER_BUILD", str(tmp_path))
    deployment = Deployment(tmp_path)
    for words in ("bootstrap --server", "bootstrap --plugin echo --account bot",
                  "config activate --plugin echo --account bot",
                  "env bootstrap", "config check --live"):
        deployment.shell.run("arbiter-server", *words.split())

    gateway = serve_as_written(deployment, cleanup)
    assert gateway.fails("echo:say", text="Hi").domain_code == "speak"
    policy = deployment.config_dir / "arbiter/policy/echo/bot_policy.yaml"
    policy.write_text(policy.read_text().replace("false", "true"))
    gateway.reload()
    assert gateway.call("echo:say", text="Hi") == {"text": "Hi"}
    assert gateway.get("/api/v1/plugins/echo/accounts/bot")["policy"][
        "rules"] == {"speak": True}
