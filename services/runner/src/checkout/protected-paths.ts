import { matchesPattern } from '@synod/contracts';

/** What a forge runs or obeys as soon as it is pushed. Some runners' disks ignore case. */
const PROTECTED = /^(\.github|\.gitea|\.forgejo|\.gitlab-ci\.yml)(\/|$)|(^|\/)CODEOWNERS$/i;

/** Those of `paths` that must not be pushed unread. Each of `allowed` is a path, a folder or a pattern with `*`. */
export function protectedAmong(paths: string[], allowed: readonly string[]): string[] {
  const patterns = allowed.flatMap((each) => [each, `${each.replace(/\/$/, '')}/*`]);
  return paths.filter(
    (path) => PROTECTED.test(path) && !patterns.some((pattern) => matchesPattern(pattern, path)),
  );
}
