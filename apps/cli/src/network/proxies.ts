import { Agent, type Dispatcher, Pool, ProxyAgent, setGlobalDispatcher } from 'undici';
import { codeOf } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';
import { type ChosenProxy, proxyFor } from './proxy-choice.ts';

/**
 * From now on, each `fetch` of this process goes through the proxy that the variables name for its URL.
 * undici's own `EnvHttpProxyAgent` would proxy loopback, and knows no address ranges in `NO_PROXY`.
 */
export function useProxies(variables: Invocation['variables']): void {
  const factory = (origin: string | URL, options: object): Dispatcher => {
    const proxy = proxyFor(new URL(origin), variables);
    return proxy ? through(proxy) : new Pool(origin, options);
  };
  setGlobalDispatcher(new Agent({ factory }));
}

function through({ origin, authorization }: ChosenProxy): Dispatcher {
  // Plain HTTP is forwarded rather than tunnelled, as many proxies allow CONNECT only to port 443.
  return new ProxyAgent({ uri: origin, token: authorization, proxyTunnel: false }).compose(
    (dispatch) => (options, handler) => dispatch(options, namingProxy(origin, handler)),
  );
}

/** Makes each failure say which proxy it came through. An error page, which may be the proxy's own, is a failure. */
function namingProxy(origin: string, handler: Dispatcher.DispatchHandler): Dispatcher.DispatchHandler {
  return {
    onRequestStart: (...args) => handler.onRequestStart?.(...args),
    onResponseStart(controller, status, headers, statusMessage) {
      const isErrorPage = status >= 400 && !String(headers['content-type']).includes('json');
      if (isErrorPage) controller.abort(new Error(`HTTP status ${status}`));
      else handler.onResponseStart?.(controller, status, headers, statusMessage);
    },
    onResponseData: (...args) => handler.onResponseData?.(...args),
    onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
    onResponseError(controller, error) {
      // A name with several addresses fails with an `AggregateError`, which has only a code.
      const reason = error.message || codeOf(error);
      handler.onResponseError?.(controller, new Error(`${reason} (through the proxy ${origin})`));
    },
  };
}
