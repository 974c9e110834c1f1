import { work } from 'synod/client';

const stop = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());

const { SYNOD_URL: url, SYNOD_TOKEN: token } = process.env;

await work({ url, token, role: 'researcher', concurrency: 4, signal: stop.signal }, async (item, lease) => {
  lease.progress('Counting');
  const words = item.context.prompt.split(/\s+/).filter(Boolean);
  return { answer: `That question has ${words.length} words.` };
});
