import { getGlobalDispatcher } from 'undici';

/** Options with which `fetch` waits this long for headers, and for each part of the body, by its usual route. */
export function withPatience(patienceMs: number): RequestInit {
  const dispatcher = getGlobalDispatcher().compose(
    (dispatch) => (options, handler) =>
      dispatch({ ...options, headersTimeout: patienceMs, bodyTimeout: patienceMs }, handler),
  );
  // Node's types describe the dispatcher of its own copy of undici.
  return { dispatcher: dispatcher as unknown as RequestInit['dispatcher'] };
}
