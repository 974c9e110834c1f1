import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { GitCredential } from '@synod/contracts';
import { MissingCode } from '../workspace/failure.ts';
import type { Git } from '../workspace/git.ts';
import { childOf, toText } from '../workspace/paths.ts';
import { isOnlyOnForge, type ProjectConfig, projectKey } from '../workspace/project.ts';
import { FolderTurns } from '../workspace/turns.ts';
import type { MirrorCache } from './cache.ts';
import { Mirror } from './mirror.ts';
import { gitlinksIn } from './objects.ts';
import type { Part } from './parts.ts';
import { type Declaration, declarationsOf, type Source, sourceOf, submoduleSource } from './source.ts';

export interface MirroredPart extends Part {
  mirror: Mirror;
  /** A submodule's name in `.gitmodules`. */
  name?: string;
}

/** The mirrors of a runner's projects and of their submodules. Each is used by one fetch at a time. */
export class Mirrors {
  private readonly turns = new FolderTurns();

  constructor(
    private readonly git: Git,
    private readonly folder: string,
    private readonly cache: MirrorCache,
  ) {}

  async ofProject(
    name: string,
    project: ProjectConfig,
    forge?: GitCredential,
    signal?: AbortSignal,
  ): Promise<Mirror> {
    const key = cacheKey(name, project, forge);
    const folder = key
      ? join(this.cache.folder, key, 'mirror')
      : join(this.folder, projectKey(name, project));
    return new Mirror(this.git, folder, await sourceOf(this.git, project, forge), signal);
  }

  /** No mirror of the project is evicted before `work` has settled. */
  holding<T>(
    name: string,
    project: ProjectConfig,
    forge: GitCredential | undefined,
    work: () => Promise<T>,
  ): Promise<T> {
    const key = cacheKey(name, project, forge);
    return key ? this.cache.holding(key, work) : work();
  }

  use<T>(mirror: Mirror, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    return this.turns.during(mirror.folder, mirror.folder, signal, async () => {
      await mirror.create();
      return work();
    });
  }

  /**
   * Gets a commit and its submodules' commits. `submodules` are the paths of a pinned run. Without them, it takes
   * those that `git clone --recurse-submodules` would, and all that the user's folder has checked out.
   */
  async gather(
    top: Mirror,
    commit: string,
    submodules: readonly string[] | undefined,
    signal?: AbortSignal,
  ): Promise<MirroredPart[]> {
    await this.use(top, signal, () => top.require(commit));
    const parts: MirroredPart[] = [{ path: '', commit, mirror: top }];
    for (const parent of parts) {
      if (submodules && !submodules.some((path) => path.startsWith(childOf(parent.path, '')))) continue;
      const links = await gitlinksIn(parent.mirror.git, parent.commit);
      const declarations =
        links.size > 0 ? await declarationsOf(parent.mirror.git, parent.commit) : undefined;
      for (const [rawPath, commit] of links) {
        const inParent = toText(rawPath);
        if (inParent === undefined || /\p{Cc}/u.test(inParent)) continue;
        const path = childOf(parent.path, inParent);
        if (submodules && !submodules.includes(path)) continue;
        const declared = declarations?.get(inParent) ?? {};
        const source = await submoduleSource(this.git, parent.mirror.source, { path: inParent, ...declared });
        if (!submodules && !source.local && !isWanted(declared, parent.mirror.source)) continue;
        const folder = `${top.folder}.${createHash('sha256').update(path).digest('hex').slice(0, 12)}`;
        const part = {
          path,
          commit,
          name: declared.name,
          mirror: new Mirror(this.git, folder, source, signal),
        };
        await this.require(part, signal);
        parts.push(part);
      }
    }
    return parts;
  }

  private async require({ path, name, commit, mirror }: MirroredPart, signal?: AbortSignal): Promise<void> {
    try {
      await this.use(mirror, signal, () => mirror.require(commit));
    } catch (error) {
      if (!(error instanceof MissingCode)) throw error;
      const instead = `\nTo work without it, set submodule.${name}.update to none in the git config.`;
      const isOptional = name !== undefined && !mirror.source.local;
      throw new MissingCode(
        `The submodule ${path} is out of reach. ${error.message}${isOptional ? instead : ''}`,
      );
    }
  }
}

/** Only what a forge can give again is evicted. Another mirror may be the last place that has a pinned commit. */
function cacheKey(name: string, project: ProjectConfig, forge?: GitCredential): string | undefined {
  return isOnlyOnForge(project) ? projectKey(name, { ...project, repo: forge?.url }) : undefined;
}

/** A link that `.gitmodules` does not list is a repository that someone committed by mistake. */
function isWanted({ name, address, update }: Declaration, { config }: Source): boolean {
  if (address === undefined || config.get(`submodule.${name}.active`) === 'false') return false;
  return (config.get(`submodule.${name}.update`) ?? update) !== 'none';
}
