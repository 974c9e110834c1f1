import { closeSession, isJsonObject, type JsonObject, openSession } from '@synod/contracts';
import { argumentsOf, type RpcRequest, withArguments } from './messages.ts';

const MOST_AT_ONCE = 1000;

/** Editors share one token, so only this connection knows which sessions are its own. */
export class OwnSessions {
  private readonly opened = new Set<string>();

  note(request: RpcRequest, result: JsonObject): void {
    const { structuredContent: answer } = result;
    if (!argumentsOf(request, openSession) || !isJsonObject(answer)) return;
    if (typeof answer.session === 'string') this.opened.add(answer.session);
  }

  /** Keeps a close of all to those that were opened here. */
  narrow(request: RpcRequest): RpcRequest {
    const args = argumentsOf(request, closeSession);
    // Empty text is passed on, for the server to refuse.
    if (!args || args.session || args.sessions || args.sessions === '') return request;
    return withArguments(request, { ...args, sessions: [...this.opened].slice(-MOST_AT_ONCE) });
  }
}
