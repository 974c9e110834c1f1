import { Router } from 'express';
import { EXACT_PATHS, only } from '../http/guards.ts';
import type { Provider } from '../jwt/provider.ts';
import type { Authenticator } from '../tokens/authenticator.ts';
import { ConsoleSignIn } from './console-sign-in.ts';
import { METADATA_PATH, resourceMetadata } from './resource-metadata.ts';

/** The routes that lead to a token. They need none themselves. */
export function signInRoutes(provider: Provider | undefined, authenticator: Authenticator): Router {
  const signIn = new ConsoleSignIn(provider, authenticator);
  const routes = Router(EXACT_PATHS);
  routes.route('/auth/provider').all(only('GET'), ({ exchange }) => signIn.describe(exchange));
  routes.route('/auth/token').all(only('POST'), ({ exchange }) => signIn.issue(exchange));
  routes.route('/auth/sign-out').all(only('POST'), ({ exchange }) => signIn.forget(exchange));
  if (!provider) return routes;
  for (const resourcePath of ['', '/mcp'] as const) {
    const json = JSON.stringify(resourceMetadata(provider.options, resourcePath));
    routes
      .route(METADATA_PATH + resourcePath)
      .all(only('GET'), ({ exchange }) => exchange.sendJson(200, json));
  }
  return routes;
}
