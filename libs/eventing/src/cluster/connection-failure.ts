/** A server cannot be reached, or is not ready. Waiting may mend that, unlike a wrong password or certificate. */
export class ServerAwayError extends Error {}

/** The system calls by which a name that does not resolve, or a machine that is down, shows. */
const NETWORK_CALLS = new Set<unknown>(['getaddrinfo', 'querySrv', 'queryTxt', 'connect', 'read']);
/** Node's codes for a handshake that was refused, by either side. */
const TLS_CODE = /CERT|TLS|SSL|SIGNATURE/;

/** The error to throw for a driver's, which may hold credentials. `isAway` is the driver's own verdict. */
export function connectionFailure(server: string, error: Error, isAway: boolean): Error {
  const message = `Could not connect to ${server}: ${error.message}`;
  const causes: NodeJS.ErrnoException[] = [];
  for (let cause: unknown = error; cause instanceof Error; cause = cause.cause) causes.push(cause);
  if (causes.some(({ code }) => TLS_CODE.test(String(code)))) return new Error(message);
  const isUnreachable = causes.some(({ syscall }) => NETWORK_CALLS.has(syscall));
  return isAway || isUnreachable ? new ServerAwayError(message) : new Error(message);
}
