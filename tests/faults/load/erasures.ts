import { cancelRun, ERASE_AGAIN_MS, eraseRun, getRun, hasEnded, isRefusal, startRun } from '@synod/contracts';
import { isErased, pause } from '@synod/eventing';
import type { Load, Scene } from '../trial/activity.ts';
import { breaking, type Violation } from '../trial/rules.ts';
import { unless } from '../trial/subject.ts';
import { tree } from '../trial/trees.ts';

const SECRET = 'A secret of a run that is erased.';

export async function checkBytesAreGone(
  { subject, patience }: Pick<Scene, 'subject' | 'patience'>,
  text: string,
): Promise<Violation[]> {
  const places = await patience(ERASE_AGAIN_MS).until(
    () => subject.placesWith(text),
    (seen) => seen.length === 0,
  );
  return breaking('erasure', [places.length > 0 && `"${text}" is still in ${places.join(', ')}.`]);
}

/** `answers` has what a read of each erased run gave: the run, or a refusal. */
export function checkErased(answers: Map<string, unknown>): Violation[] {
  return breaking(
    'erasure',
    [...answers].map(([runId, answer]) => !isErased(answer) && `${runId} does not say that it is erased.`),
  );
}

/** An admin who starts runs and trees with a secret in their input, ends them and erases them. It needs `runs`. */
export const erasures: Load = async (scene) => {
  const { admin, checker } = scene;
  const { clock, random } = scene.subject;
  let starts = 0;

  async function erase(): Promise<void> {
    const { run_id } = await admin.call(startRun, {
      harness_id: starts % 2 === 0 ? tree.key : 'chain',
      title: SECRET,
      input: { endless: false, secret: SECRET },
      idempotency_key: `erased-${starts++}`,
    });
    await pause(clock, random.between(0, 3000));
    await admin.call(cancelRun, { run_id }).catch(unless('state.conflict'));
    const patience = scene.patience();
    const runIds = await checker.awaitEnd(run_id, patience);
    if (!runIds.every((id) => hasEnded(checker.statuses.get(id) ?? 'running'))) return;
    await checker.readHistories(runIds, patience);
    for (const id of runIds) checker.erased.add(id);
    // A repeat finds it erased by the try whose answer was lost.
    await patience.until(
      () =>
        admin
          .call(eraseRun, { run_id })
          .catch((error: Error) => unless('not_found', 'state.conflict')(error) ?? error),
      (seen) => !isRefusal(seen, 'state.conflict'),
    );
  }

  return {
    asking: [erase],
    async check() {
      const left = await checkBytesAreGone(scene, SECRET);
      const answers = new Map<string, unknown>();
      for (const run_id of checker.erased)
        answers.set(run_id, await admin.call(getRun, { run_id }).catch((error: Error) => error));
      return [...left, ...checkErased(answers)];
    },
    counts: () => ({ 'runs erased': checker.erased.size }),
  };
};
