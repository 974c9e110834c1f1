import type { RequestListener } from 'node:http';
import { abridged, Refusal } from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import { ConsoleSite } from './console/site.ts';
import type { Dispatcher } from './dispatcher.ts';
import { Exchange } from './http/exchange.ts';
import { SiteGuard, type Sites } from './http/site-guard.ts';
import type { Provider } from './jwt/provider.ts';
import type { McpEndpoint } from './mcp/endpoint.ts';
import { serveDownload } from './rest/artifact-download.ts';
import { serveUpload } from './rest/artifact-upload.ts';
import { serveCall } from './rest/call.ts';
import { openApiDocument } from './rest/openapi.ts';
import { serveRunFeed } from './rest/run-feed.ts';
import { challengeOf } from './sign-in/resource-metadata.ts';
import { signInRoutes } from './sign-in/routes.ts';
import type { Authenticator } from './tokens/authenticator.ts';

const MCP_PATHS = ['/mcp', '/mcp/'];
const OPERATION_PATH = /^\/v1\/([^/]+)$/;
const FEED_PATH = /^\/v1\/runs\/([^/]+)\/events$/;
const CONTENT_PATH = /^\/v1\/artifacts\/([^/]+)\/content$/;

interface Parts {
  env: Environment;
  authenticator: Authenticator;
  dispatcher: Dispatcher;
  mcp: McpEndpoint;
  version: string;
  consoleDir?: string;
  sites?: Sites;
  provider?: Provider;
}

/** Authenticates before it reads a body, so that a stranger cannot make the gateway hold or parse one. */
export function createListener(parts: Parts): RequestListener {
  const { env, authenticator, dispatcher, mcp, version } = parts;
  const site = new ConsoleSite(parts.consoleDir);
  const guard = new SiteGuard(parts.sites ?? {});
  const signIn = signInRoutes(parts.provider, authenticator);
  let openApi: string | undefined;

  async function route(exchange: Exchange): Promise<void> {
    if (!guard.lets(exchange)) return;
    const { path } = exchange;
    const authenticate = () => authenticator.authenticate(exchange.header('authorization'));
    // The dispatcher counts calls. The routes that stream go around that.
    const admit = async () => dispatcher.limits.admit(await authenticate());
    const hold = () => {
      exchange.hold();
      return authenticate();
    };
    if (MCP_PATHS.includes(path)) {
      const caller = await authenticate();
      exchange.allowOnly('POST');
      return mcp.serve(exchange, caller, hold);
    }
    if (path === '/v1/openapi.json') {
      exchange.allowOnly('GET');
      openApi ??= JSON.stringify(openApiDocument(version));
      return exchange.sendJson(200, openApi);
    }
    if (path === '/v1/artifacts') {
      exchange.allowOnly('POST');
      return serveUpload(exchange, env, await admit());
    }
    const artifactId = CONTENT_PATH.exec(path)?.[1];
    if (artifactId) {
      exchange.allowOnly('GET');
      return serveDownload(exchange, { env, dispatcher }, artifactId, await admit());
    }
    const name = OPERATION_PATH.exec(path)?.[1];
    if (name) {
      exchange.allowOnly('POST');
      return serveCall(exchange, dispatcher, name, await authenticate(), hold);
    }
    const runId = FEED_PATH.exec(path)?.[1];
    if (runId) {
      exchange.allowOnly('GET');
      return serveRunFeed(exchange, dispatcher, runId, admit);
    }
    const [method, serveSignIn] = signIn.get(path) ?? [];
    if (method && serveSignIn) {
      exchange.allowOnly(method);
      return serveSignIn(exchange);
    }
    if (!(await site.serve(exchange))) throw unknownRoute(path);
  }

  return (request, response) => {
    const exchange = new Exchange(request, response, dispatcher.draining);
    route(exchange).catch((error: unknown) => {
      const challenge = challengeOf(parts.provider?.options, MCP_PATHS.includes(exchange.path) ? '/mcp' : '');
      exchange.refuse(dispatcher.refuse(error, exchange.gone), challenge);
    });
  };
}

function unknownRoute(path: string): Refusal {
  return new Refusal(
    'not_found',
    `There is no route ${abridged(path)}.`,
    'MCP is at /mcp. REST is POST /v1/<operation>, which /v1/openapi.json describes.',
  );
}
