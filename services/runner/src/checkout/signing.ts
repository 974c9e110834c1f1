import { execa } from 'execa';
import { findProgram, type Variables } from '../process/index.ts';
import type { CommitsConfig } from '../workspace/project.ts';

/** Why commits could not be signed. Found at the start, it costs no agent's work. */
export async function signingProblem(
  { signing_key }: CommitsConfig,
  variables: Variables,
): Promise<string | undefined> {
  if (signing_key === undefined) return undefined;
  const program = findProgram('ssh-keygen', variables);
  if (program === undefined)
    return "commits.signing_key needs ssh-keygen on the runner's PATH. Install OpenSSH's client.";
  const { failed, stderr } = await execa(program, ['-y', '-P', '', '-f', signing_key], {
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
  if (!failed) return undefined;
  return `commits.signing_key must be a private SSH key without a passphrase, which only the runner's user can read. ssh-keygen said: ${stderr.split('\n').at(-1)}`;
}
