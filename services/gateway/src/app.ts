import type { ServerOptions } from 'node:http';
import { abridged, findOperation, Refusal } from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import compression from 'compression';
import express, { type ErrorRequestHandler, type Express, type RequestHandler, Router } from 'express';
import { consoleRoutes } from './console.ts';
import type { Dispatcher } from './dispatcher.ts';
import { serveHook } from './hooks.ts';
import type { Connections } from './http/connections.ts';
import { Exchange } from './http/exchange.ts';
import { EXACT_PATHS, only, type Sites, securityHeaders, siteGuard } from './http/guards.ts';
import type { Provider } from './jwt/provider.ts';
import type { McpEndpoint } from './mcp/endpoint.ts';
import { serveDownload } from './rest/artifact-download.ts';
import { serveUpload } from './rest/artifact-upload.ts';
import { serveCall } from './rest/call.ts';
import { openApiDocument } from './rest/openapi.ts';
import { RunFeeds } from './rest/run-feed.ts';
import { challengeOf } from './sign-in/resource-metadata.ts';
import { signInRoutes } from './sign-in/routes.ts';
import type { Authenticator } from './tokens/authenticator.ts';

const MCP_PATHS = ['/mcp', '/mcp/'];

/** Subclasses of Node's own, which one server alone was created with. The gateway adds Express's methods to them. */
export type MessageClasses = Required<Pick<ServerOptions, 'IncomingMessage' | 'ServerResponse'>>;

interface Parts {
  env: Environment;
  authenticator: Authenticator;
  dispatcher: Dispatcher;
  connections: Connections;
  mcp: McpEndpoint;
  version: string;
  consoleDir?: string;
  sites?: Sites;
  provider?: Provider;
  messageClasses?: MessageClasses;
}

/** Every route but a webhook's authenticates before it reads a body, so that a stranger cannot make the gateway hold or parse one. */
export function createApp(parts: Parts): Express {
  const { authenticator, dispatcher, connections, provider, consoleDir, messageClasses } = parts;
  const app = express().disable('x-powered-by').enable('strict routing').enable('case sensitive routing');
  if (messageClasses) adopt(app, messageClasses);

  app.use((request, response, next) => {
    request.exchange = new Exchange(request, response, connections.of(request.socket), dispatcher.draining);
    next();
  });
  app.use(siteGuard(parts.sites ?? {}));
  app.all(MCP_PATHS, mcpRoute(parts));
  app.use(restRoutes(parts));
  parts.env.metrics.webhooks.inc({ result: 'ok' }, 0);
  app
    .route('/hooks/:org/:key')
    .all(only('POST'), ({ exchange, params }) => serveHook(exchange, parts.env, params));
  // From here on, answers are for browsers. Calls are spared headers that only a page heeds.
  app.use(securityHeaders);
  app.use(signInRoutes(provider, authenticator));
  if (consoleDir) app.use(consoleRoutes(consoleDir));
  app.use(({ exchange }, _response, next) => next(unknownRoute(exchange.path)));
  app.use(refusals(parts));
  return app;
}

/**
 * Express sets the prototype of each request and response, which makes V8 drop its optimisations and a call
 * cost three times as much. When the server makes them with that prototype, setting it changes nothing.
 */
function adopt(app: Express, { IncomingMessage, ServerResponse }: MessageClasses): void {
  app.request = Object.setPrototypeOf(IncomingMessage.prototype, app.request);
  app.response = Object.setPrototypeOf(ServerResponse.prototype, app.response);
}

function mcpRoute({ authenticator, mcp }: Parts): RequestHandler {
  return async ({ exchange }) => {
    // Before the method is looked at, since some clients begin their sign-in with a GET.
    const { caller, hold } = await admit(authenticator, exchange, true);
    exchange.allowOnly('POST');
    await mcp.serve(exchange, caller, hold);
  };
}

function restRoutes({ env, authenticator, dispatcher, version }: Parts): Router {
  const authenticate = (exchange: Exchange) => authenticator.authenticate(exchange.header('authorization'));
  // The dispatcher counts calls. The routes that stream go around that.
  const counted = async (exchange: Exchange) => dispatcher.limits.admit(await authenticate(exchange));
  const feeds = new RunFeeds(dispatcher);
  let openApi: string | undefined;

  const routes = Router(EXACT_PATHS);
  routes.route('/v1/openapi.json').all(only('GET'), compression(), (_request, response) => {
    openApi ??= JSON.stringify(openApiDocument(version));
    response.type('json').send(openApi);
  });
  routes
    .route('/v1/artifacts')
    .all(only('POST'), async ({ exchange }) => serveUpload(exchange, env, await counted(exchange)));
  const named: RequestHandler<{ operation: string }> = ({ method, params }, _response, next) =>
    next(method === 'POST' || findOperation(params.operation) ? undefined : 'route');
  routes.route('/v1/:operation').all(named, only('POST'), async ({ exchange, params }) => {
    const { caller, hold } = await admit(authenticator, exchange);
    await serveCall(exchange, dispatcher, params.operation, caller, hold);
  });
  routes
    .route('/v1/artifacts/:id/content')
    .all(only('GET'), async ({ exchange, params }) =>
      serveDownload(exchange, { env, dispatcher }, params.id, await counted(exchange)),
    );
  routes
    .route('/v1/runs/:id/events')
    .all(only('GET'), ({ exchange, params }) =>
      feeds.serve(exchange, params.id, () => authenticate(exchange)),
    );
  return routes;
}

/** Who is calling, and how a long wait of theirs is kept open for as long as their token holds. */
async function admit(authenticator: Authenticator, exchange: Exchange, overMcp = false) {
  const authenticate = () => authenticator.authenticate(exchange.header('authorization'), overMcp);
  const hold = () => {
    exchange.hold();
    return authenticate();
  };
  return { caller: await authenticate(), hold };
}

/** Whatever is thrown leaves as a coded refusal. Express knows an error handler by its four parameters. */
function refusals({ dispatcher, provider }: Parts): ErrorRequestHandler {
  return (error, { exchange }, response, _next) => {
    // The file server may have said how long to keep the file that it then did not send.
    if (!response.headersSent) response.removeHeader('cache-control');
    const challenge = challengeOf(provider?.options, MCP_PATHS.includes(exchange.path) ? '/mcp' : '');
    exchange.refuse(dispatcher.refuse(translated(error, exchange.path), exchange.gone), challenge);
  };
}

/** The router and the file server say no with errors of their own. */
function translated(error: unknown, path: string): unknown {
  const { status } = Object(error) as { status?: number };
  if (error instanceof URIError && status === 400) return unknownRoute(path);
  if (status !== 412) return error;
  return new Refusal('state.conflict', 'The file has changed.', 'Ask for it without a precondition.');
}

function unknownRoute(path: string): Refusal {
  return new Refusal(
    'not_found',
    `There is no route ${abridged(path)}.${/.\/$/.test(path) ? ' No route ends in a slash.' : ''}`,
    'MCP is at /mcp. REST is POST /v1/<operation>, which /v1/openapi.json describes.',
  );
}
