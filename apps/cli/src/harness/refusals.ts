import { isRefusal, Refusal } from '@synod/contracts';

/** The server's hints name operations and their arguments. This gives the same advice in commands and options. */
export function withCommandHint(error: unknown): unknown {
  if (!isRefusal(error)) return error;
  const { reason, published_version } = error.details ?? {};
  const hints: Record<string, string> = {
    protected: 'Ask a person who may. A change can be saved for them with synod harness apply --draft.',
    stale_base: `See what differs with synod harness diff, take in what should stay, and give --base-version ${published_version ?? 0}.`,
    draft_edited: 'Read it with synod harness export --json, and give the --digest that comes with it.',
  };
  return new Refusal(error.code, error.message, hints[String(reason)] ?? error.hint, error.details);
}
