import { abridged, didYouMean } from './nearest.ts';

/** A warning about a name that nothing has, such as: No harness has the role "writter". Did you mean "writer"? */
export function noneNamed(lack: string, wrong: string, known: readonly string[]): string {
  return `${lack} ${JSON.stringify(abridged(wrong))}. ${didYouMean(wrong, known)}`.trimEnd();
}
