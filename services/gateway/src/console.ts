import { sep } from 'node:path';
import compression from 'compression';
import express, { type Request, type RequestHandler, Router } from 'express';

/** What lies under these is never a page, whoever asks. */
const NOT_PAGES = /^\/(v1|mcp|assets|\.well-known)(\/|$)/;

/** Serves the console's files, which are public: all that it shows comes from operations. */
export function consoleRoutes(dir: string): Router {
  const files = express.static(dir, {
    redirect: false,
    acceptRanges: false,
    setHeaders(response, path) {
      // An asset's name holds a hash of its content.
      const isAsset = path.split(sep).at(-2) === 'assets';
      response.setHeader('cache-control', isAsset ? 'public, max-age=31536000, immutable' : 'no-cache');
    },
  });
  const page: RequestHandler = (request, response, next) => {
    if (!asksForPage(request)) return next();
    request.url = '/index.html';
    files(request, response.vary('accept'), next);
  };
  return Router().use(compression(), files, page);
}

/** The console routes its own pages. A program that mistypes a route still gets a refusal that it can read. */
function asksForPage({ path, headers }: Request): boolean {
  return !NOT_PAGES.test(path) && (headers.accept ?? '').includes('text/html');
}
