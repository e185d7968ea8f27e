"""Tiny wheels, and a package index on loopback that serves them to the real uv."""

import base64
import hashlib
import json
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def wheel(folder, name, version, *requires, files=None):
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    content = (files or {f"{module}/__init__.py": f"VERSION = {version!r}\n"}) | {
        f"{info}/METADATA": "\n".join([*metadata, *(f"Requires-Dist: {r}" for r in requires)]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{module}-{version}-py3-none-any.whl"
    record = []
    with zipfile.ZipFile(path, "w") as archive:
        for file, data in content.items():
            data = data.encode() if isinstance(data, str) else data
            archive.writestr(file, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record.append(f"{file},sha256={digest},{len(data)}")
        archive.writestr(f"{info}/RECORD", "\n".join([*record, f"{info}/RECORD,,"]))
    return path


class Index:
    def __init__(self, folder):
        self.folder, self.projects = folder, {}
        self.status = None
        """Set it to answer every request with that error."""
        self.requests = []
        self.wheel_asked_for, self.serving_wheels = threading.Event(), threading.Event()
        self.serving_wheels.set()
        self._server = _Server(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        self.url = f"http://127.0.0.1:{self._server.server_port}/simple"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def publish(self, name, version, *requires, date="2024-01-01", yanked=False, files=None):
        path = wheel(self.folder, name, version, *requires, files=files)
        self.projects.setdefault(canonicalize_name(name), []).append(
            {
                "filename": path.name,
                "url": f"/{path.name}",
                "hashes": {},
                "size": path.stat().st_size,
                "upload-time": f"{date}T12:00:00Z",
                "yanked": yanked,
            }
        )

    def publish_installed(self, name):
        """Republishes a real package from this environment, with what it needs."""
        if canonicalize_name(name) in self.projects:
            return
        found = distribution(name)
        parsed = map(Requirement, found.requires or ())
        needs = [each.name for each in parsed if not each.marker or each.marker.evaluate()]
        files = {
            file.as_posix(): file.read_binary()
            for file in found.files
            if not {"..", "__pycache__", "tests"} & set(file.parts)
            if ".dist-info" not in file.parts[0] or file.name == "entry_points.txt"
        }
        self.publish(name, found.version, *needs, files=files)
        for each in needs:
            self.publish_installed(each)

    def forget_upload_times(self):
        for files in self.projects.values():
            for file in files:
                del file["upload-time"]

    def close(self):
        self.serving_wheels.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """Some tests kill the client."""


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, index, *arguments):
        self.index = index
        super().__init__(*arguments, directory=index.folder)

    def log_message(self, *arguments):
        self.index.requests.append(self.path)

    def send_head(self):
        name = self.path.strip("/").removeprefix("simple/")
        if self.index.status:
            return self.send_error(self.index.status)
        if name.endswith(".whl"):
            self.index.wheel_asked_for.set()
            self.index.serving_wheels.wait()
        if name not in self.index.projects:
            return super().send_head()
        page = {"meta": {"api-version": "1.1"}, "name": name, "files": self.index.projects[name]}
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())
        return None
