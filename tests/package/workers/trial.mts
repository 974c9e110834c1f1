// Starts a run, and works on its first step: once until the lease is lost, and again when a line comes on stdin.
import { once } from 'node:events';
// biome-ignore lint/correctness/noUndeclaredDependencies: it runs in a project that has installed the package.
import { createClient, isRefusal, type Output, work } from 'synod/client';

const { SYNOD_URL: url, SYNOD_TOKEN: token } = process.env;

const synod = createClient({ url, token });
const input = { questions: ['Is it safe?'] };
const { run_id } = await synod.call('council.start_run', { harness_id: 'fan-out', input });
console.log(run_id);

let turns = 0;
await work({ url, token, run_id, role: 'researcher' }, async (item, { signal, progress, usage }) => {
  if (++turns === 1) {
    console.log(item.lease_token);
    const news = setInterval(progress, 100, 'Waiting');
    await once(signal, 'abort');
    clearInterval(news);
    console.log(isRefusal(signal.reason) && signal.reason.code);
    return { answer: 'Too late.' };
  }
  console.log('working');
  await once(process.stdin, 'data');
  process.stdin.destroy();
  usage({ tokens: 7 });
  return { answer: 'It is.' };
});

export async function onlyTypeChecked(): Promise<Output<'council.get_run'>['status']> {
  await synod.call('harness.list');
  // @ts-expect-error There is no such operation.
  await synod.call('council.start');
  // @ts-expect-error It needs its input.
  await synod.call('council.get_run');
  // @ts-expect-error The argument is misspelt.
  await synod.call('council.get_run', { run_id, wait: 1 });
  // @ts-expect-error The answer has no such field.
  (await synod.call('auth.whoami')).name;
  return (await synod.call('council.get_run', { run_id, compact: true })).status;
}
