import type { RequestError } from '@agentclientprotocol/sdk';
import { type Json, Refusal } from '@synod/contracts';
import { describeExit, LONGEST_CAUSE, withCause } from '../executors/failure.ts';
import { object, text } from '../executors/fields.ts';
import type { Exit } from '../process/index.ts';
import type { Quirks } from './presets.ts';

const AUTH_REQUIRED = -32000;
/** Some agents pass their provider's HTTP status on as the code. */
const UNAUTHORIZED = 401;

/** What can go wrong with one subagent, each with its code, cause and fix. */
export class Faults {
  constructor(
    private readonly name: string,
    private readonly quirks: Quirks,
  ) {}

  notStarted(cause: string): Refusal {
    const hint = `Check subagents.${this.name} in the runner's config; synod doctor shows what it finds.`;
    return new Refusal('agent.failed', this.saying('did not start', cause), hint);
  }

  died(exit: Exit, lastWords: string): Refusal {
    const hint = 'Open the session again. If it happens again, run the agent by hand on the runner.';
    return new Refusal('agent.failed', this.saying(describeExit(exit), lastWords), hint);
  }

  unresponsive(method: string, waitedMs: number, lastWords: string): Refusal {
    return new Refusal(
      'agent.unresponsive',
      this.saying(`did not answer ${method} within ${waitedMs / 1000} s, and was ended`, lastWords),
      `Check that its command starts it in ACP mode. If it is only slow, raise subagents.${this.name}.answer_timeout_sec.`,
    );
  }

  malformed(what: string): Refusal {
    return new Refusal(
      'agent.protocol_error',
      this.saying('sent what is not valid ACP, and was ended', what),
      'Check that its command starts it in ACP mode, and that nothing else writes to its stdout.',
    );
  }

  /** An error that the agent gave as its answer. */
  answered(method: string, { code, message, data }: RequestError): Refusal {
    const fields = object(data as Json);
    const detail = text(data as Json) ?? text(fields.details) ?? text(fields.message) ?? '';
    const cause = message.includes(detail) ? message : `${message}: ${detail}`;
    if (code !== AUTH_REQUIRED && code !== UNAUTHORIZED) return this.reported(method, cause);
    const { login = 'Sign in to the agent', keyLogin = `put a key in subagents.${this.name}.env` } =
      this.quirks;
    const hint = `${login} as the runner's user, or ${keyLogin}.`;
    return new Refusal('agent.not_logged_in', this.saying('is not logged in', cause), hint);
  }

  reported(method: string, cause: string): Refusal {
    const hint = "The cause is in the agent's own words. Try again once it is put right.";
    return new Refusal('agent.failed', this.saying(`failed at ${method}`, cause), hint);
  }

  /** The caller did not make the wrong choice, so it is not a fault of the input. */
  misconfigured({ message, hint, details }: Refusal): Refusal {
    const fix = `${hint} Set it in subagents.${this.name}.config in the runner's config.`;
    return new Refusal('agent.failed', this.saying('could not be set up', message), fix, details);
  }

  gone(): Refusal {
    return new Refusal('state.conflict', this.saying('has been closed', ''), 'Open the session again.');
  }

  private saying(what: string, cause: string): string {
    return withCause(`The subagent ${this.name} ${what}`, cause.slice(0, LONGEST_CAUSE));
  }
}
