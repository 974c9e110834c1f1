import { CLI_SIGN_IN_PATH, type CliSignIn, Refusal } from '@synod/contracts';
import { Router } from 'express';
import { EXACT_PATHS, only } from '../http/guards.ts';
import { type OidcOptions, type Provider, targetOf } from '../jwt/provider.ts';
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
  routes
    .route(CLI_SIGN_IN_PATH)
    .all(only('GET'), ({ exchange }) =>
      exchange.sendJson(200, JSON.stringify(cliSignInOf(provider?.options))),
    );
  if (!provider) return routes;
  for (const resourcePath of ['', '/mcp'] as const) {
    const json = JSON.stringify(resourceMetadata(provider.options, resourcePath));
    routes
      .route(METADATA_PATH + resourcePath)
      .all(only('GET'), ({ exchange }) => exchange.sendJson(200, json));
  }
  return routes;
}

function cliSignInOf(oidc: OidcOptions | undefined): CliSignIn {
  if (oidc?.cliClientId)
    return { issuer: oidc.issuer, client_id: oidc.cliClientId, scope: oidc.scopes, ...targetOf(oidc) };
  throw new Refusal(
    'not_found',
    'This gateway has no identity provider that signs people in to the CLI.',
    'Set SYNOD_TOKEN, or have an admin set SYNOD_OIDC_ISSUER and SYNOD_OIDC_CLI_CLIENT_ID on the gateways.',
  );
}
