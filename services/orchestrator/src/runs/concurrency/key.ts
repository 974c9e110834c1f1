import { type Concurrency, limitExceeded, limits, Refusal } from '@synod/contracts';
import { ExpressionError, type Harness, type Scope } from '@synod/harness';

/** A harness's concurrency as it holds for one run. */
export function concurrencyOf({ concurrency }: Harness, scope: Scope): Concurrency | undefined {
  if (!concurrency) return undefined;
  try {
    const key = concurrency.key.render(scope);
    if (key.length > limits.concurrency_key_chars.max)
      throw limitExceeded('concurrency_key_chars', "The run's concurrency key");
    return { ...concurrency, key };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new Refusal(
      'input.invalid',
      `The harness's concurrency key cannot be made from this input. ${error.message}`,
      `Give what ${concurrency.key.source} reads.`,
    );
  }
}
