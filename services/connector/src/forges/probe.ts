import { Refusal } from '@synod/contracts';
import type { Line } from '../connections/line.ts';
import { TEST_TIMEOUT_MS } from '../connections/routes.ts';
import { ForgeError } from './adapters/forge.ts';
import { failureOf } from './failures.ts';
import type { Forges } from './forges.ts';

/** For `connection.test`: asks a forge whose credential this is. A refusal's `details.status` is the forge's. */
export async function probeForge(forges: Forges, line: Line): Promise<void> {
  try {
    await (await forges.open(line, '', 0, TEST_TIMEOUT_MS)).checkCredential();
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const { code, message, details } = failureOf(error, line, 'reading its own account');
    throw code === 'forge.unauthorized'
      ? new Refusal('connection.failed', message, "Check the secret's value, and its scopes.", details)
      : new Refusal(
          'connection.failed',
          error.message,
          "Check the connection's type, and that its url is the forge's home page, without an owner.",
          details,
        );
  }
}
