"""Records what the vendors' Python SDKs send to a loopback server, for twa's requests to be compared with.

pip install 'anthropic[bedrock,vertex]<2' openai  # 2.0 asks for a later version of the protocol
env -i AWS_EC2_METADATA_DISABLED=true python sdk_requests.py > sdk_requests.json
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import anthropic
import openai

seen: list[dict[str, Any]] = []


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        seen.append({"target": self.path, "headers": dict(self.headers), "body": body})
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


server = HTTPServer(("127.0.0.1", 0), Recorder)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}"


def messages(client: Any, model: str) -> dict[str, Any]:
    content = [{"type": "text", "text": "hi"}]
    client.messages.create(
        model=model,
        max_tokens=100,
        stream=True,
        messages=[{"role": "user", "content": content}],
    )
    return seen.pop()


def chat(client: Any, model: str) -> dict[str, Any]:
    said = [{"role": "user", "content": "hi"}]
    client.chat.completions.create(
        model=model,
        max_tokens=100,
        stream=True,
        stream_options={"include_usage": True},
        messages=said,
    )
    return seen.pop()


def responses(client: Any, model: str) -> dict[str, Any]:
    said = [{"role": "user", "content": "hi"}]
    client.responses.create(
        model=model, max_output_tokens=100, stream=True, store=False, input=said
    )
    return seen.pop()


def azure(**credentials: Any) -> Any:
    return openai.AzureOpenAI(
        azure_endpoint=url, api_version="2025-04-01-preview", **credentials
    )


claude = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
profile = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"
aws: dict[str, Any] = {
    "base_url": url,
    "aws_access_key": "AKID",
    "aws_secret_key": "secret",
    "aws_session_token": "session",
}
google: dict[str, Any] = {
    "base_url": url + "/v1",
    "project_id": "p",
    "access_token": "token",
}
compatible = url + "/v1/projects/p/locations/global/endpoints/openapi"
recorded = {
    "azure key": chat(azure(api_key="key"), "mine"),
    "azure token": chat(azure(azure_ad_token="token"), "mine"),
    "azure responses": responses(azure(api_key="key"), "mine"),
    "azure v1": responses(
        openai.OpenAI(base_url=url + "/openai/v1/", api_key="token"), "gpt-4.1"
    ),
    "bedrock keys": messages(
        anthropic.AnthropicBedrock(aws_region="us-east-1", **aws), claude
    ),
    "bedrock profile": messages(
        anthropic.AnthropicBedrock(aws_region="eu-west-1", **aws), profile
    ),
    "bedrock token": messages(
        anthropic.AnthropicBedrock(
            base_url=url, aws_region="us-east-1", api_key="token"
        ),
        claude,
    ),
    "bedrock chat": chat(
        openai.OpenAI(base_url=url + "/openai/v1", api_key="token"),
        "openai.gpt-oss-120b-1:0",
    ),
    "vertex claude": messages(
        anthropic.AnthropicVertex(region="us-east5", **google),
        "claude-haiku-4-5@20251001",
    ),
    "vertex gemini": chat(
        openai.OpenAI(base_url=compatible, api_key="token"), "google/gemini-3.8-flash"
    ),
}
print(json.dumps(recorded, indent=1))
