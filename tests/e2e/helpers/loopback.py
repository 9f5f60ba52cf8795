"""An sshd of the test's own on the loopback address, with its keys and settings in one folder."""
import contextlib
import os
import shutil
import socket
import subprocess


def private_accounts(folder):
    """The environment in which sshd sees only our own account, and the one that root's sshd drops its privileges to.

    Only the system's service would create that one.
    """
    (folder / "passwd").write_text(f"tester:*:{os.geteuid()}:{os.getegid()}::{folder}:/bin/bash\n"
                                   "sshd:*:65534:65534::/nonexistent:/bin/false\n")
    (folder / "group").write_text(f"tester:*:{os.getegid()}:\n")
    return {**os.environ, "LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_PASSWD": str(folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(folder / "group")}


@contextlib.contextmanager
def sshd(folder):
    """Yields an --sshlogin for GNU parallel."""
    folder.mkdir()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    passed_on = [f'"{name}={os.environ[name]}"' for name in ("PATH", "LD_LIBRARY_PATH", "REPLAY_CACHE")
                 if name in os.environ]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "server").write_text("\n".join([
        f"ListenAddress 127.0.0.1:{port}", f"HostKey {folder}/host", f"AuthorizedKeysFile {folder}/user.pub",
        "PidFile none", "StrictModes no", "UsePAM no", "PasswordAuthentication no", "KexAlgorithms curve25519-sha256",
        "KbdInteractiveAuthentication no", "AllowUsers tester", "SetEnv " + " ".join(passed_on), ""]))
    (folder / "client").write_text("\n".join([
        "HostName 127.0.0.1", f"Port {port}", f"IdentityFile {folder}/user", "IdentitiesOnly yes", "IdentityAgent none",
        f"UserKnownHostsFile {folder}/known", "BatchMode yes", "User tester", ""]))
    program = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
    with subprocess.Popen([program, "-D", "-e", "-f", folder / "server"], env=private_accounts(folder),
                          stderr=subprocess.PIPE, text=True) as server:
        try:
            first_line = server.stderr.readline()
            assert "Server listening" in first_line, first_line
            server.stderr.close()
            yield f"ssh -F {folder}/client machine"
        finally:
            server.terminate()
