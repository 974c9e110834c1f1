import { isIP } from 'node:net';
import { abridged, Refusal } from '@synod/contracts';
import cors from 'cors';
import type { RequestHandler, RouterOptions } from 'express';
import helmet from 'helmet';

const AUTHORITY = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/;
const LOOPBACK = /^(https?:\/\/)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;
const [NONE, SELF] = ["'none'", "'self'"];

/** A route has one spelling, so that a proxy's rule for a path cannot be passed with another. */
export const EXACT_PATHS: RouterOptions = { strict: true, caseSensitive: true };

export interface Sites {
  /** An origin, such as `https://synod.example.com`. */
  publicUrl?: string;
  /** Host names besides `localhost` and the public one. Left out, any name will do. */
  allowedHosts?: string[];
  /** The origins of pages that may call from elsewhere. */
  allowedOrigins?: string[];
}

/** Cookies are never shared: the page needs a token of its own. */
const share = cors({
  origin: true,
  methods: ['GET', 'POST'],
  exposedHeaders: ['www-authenticate', 'retry-after'],
  maxAge: 600,
});

/** Keeps a web page from using its visitor's browser to reach the gateway, unless its origin is listed. */
export function siteGuard({ publicUrl, allowedHosts, allowedOrigins }: Sites): RequestHandler {
  const publicName = new URL(publicUrl ?? 'http://localhost').hostname;
  const names = allowedHosts && new Set(['localhost', publicName, ...allowedHosts]);
  return (request, response, next) => {
    const { host = '', origin } = request.headers;
    if (names) checkHost(host, names);
    request.exchange.origin = publicUrl ?? `http://${host}`;
    if (origin === undefined) return next();
    if (allowedOrigins?.includes(origin)) return share(request, response, next);
    if (origin === publicUrl || isSameSite(origin, host)) return next();
    throw new Refusal(
      'auth.forbidden',
      `A page from ${abridged(origin)} may not call this gateway.`,
      "Add its origin to the server's SYNOD_ALLOWED_ORIGINS.",
    );
  };
}

/** A page can point a name of its own at this server, but not an address. */
function checkHost(host: string, names: Set<string>): void {
  const [, address, name = address ?? ''] = AUTHORITY.exec(host.toLowerCase()) ?? [];
  if (names.has(name) || isIP(name)) return;
  throw new Refusal(
    'auth.forbidden',
    `This gateway does not answer to the host ${abridged(host)}.`,
    "Name it in the server's SYNOD_PUBLIC_URL or SYNOD_ALLOWED_HOSTS.",
  );
}

/** The scheme is not compared, since TLS ends at a proxy. On loopback, a proxy may also change the port. */
function isSameSite(origin: string, host: string): boolean {
  return (
    [`https://${host}`, `http://${host}`].includes(origin) || (LOOPBACK.test(origin) && LOOPBACK.test(host))
  );
}

/** The console shows what agents wrote, so nothing may run, load or leave that is not its own. */
export const securityHeaders: RequestHandler = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      imgSrc: SELF,
      fontSrc: SELF,
      connectSrc: SELF,
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
      requireTrustedTypesFor: "'script'",
    },
  },
  xFrameOptions: { action: 'deny' },
  // It binds a whole domain for a year, which is for whoever ends TLS to decide.
  strictTransportSecurity: false,
});

/** Refuses every other method with 405. Express would let them fall through, and would run a GET route for HEAD. */
export function only(method: 'GET' | 'POST'): RequestHandler<object> {
  return ({ exchange }, _response, next) => {
    exchange.allowOnly(method);
    next();
  };
}
