import { limitExceeded, limits, Refusal } from '@synod/contracts';
import { listed, type RawPath, shown } from '../workspace/paths.ts';

const MiB = 1024 * 1024;
const MOST_NAMED = 100;

/** The refusal of a patch, which names its largest files. */
export function tooLarge(sizes: [RawPath, number][]): Refusal {
  const { code, message, hint, details } = limitExceeded('artifact_bytes', 'The patch');
  const sorted = sizes.toSorted(([, one], [, other]) => other - one);
  const large = sorted.filter(([, bytes]) => bytes > limits.artifact_bytes.max / 25);
  const files = (large.length > 0 ? large : sorted).slice(0, MOST_NAMED);
  const named = listed(files.map(([path, bytes]) => `${shown(path)} (${(bytes / MiB).toFixed(1)} MiB)`));
  return new Refusal(
    code,
    `${message} The largest in it: ${named}. Delete what does not belong in the change, or name it in a .gitignore.`,
    hint,
    { ...details, files: files.map(([path]) => shown(path)) },
  );
}
