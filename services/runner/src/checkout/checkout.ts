import { join } from 'node:path';
import { allShown } from '../workspace/paths.ts';
import { removeFolder } from '../workspace/scratch.ts';
import type { Diff } from './change-set.ts';
import { coveringEntry } from './staging.ts';
import { withoutSetup } from './without-setup.ts';
import type { Reading, Rebuilt, WorkingTree } from './working-tree.ts';

/** What a writing attempt hands on. With an id and its parents, it is a `ChangeSet`. */
interface Captured extends Diff {
  tree: string;
  /** From where the run started, with this attempt's changes. */
  whole: Diff;
  /** What the attempt wrote and the patch lacks. A folder ends in a slash. */
  discarded_files: string[];
}

/** The files of one attempt. */
export class Checkout {
  /** The project's folder in the checkout, where the agent or the command runs. */
  readonly folder: string;
  private setUp: Pick<Reading, 'tree' | 'ignored'>;

  constructor(
    private readonly code: Rebuilt,
    private readonly files: WorkingTree,
    private readonly place: { scratch: string; root: string; subfolder: string },
  ) {
    this.folder = join(place.root, place.subfolder);
    this.setUp = { tree: code.start, ignored: [] };
  }

  /** All that works here may see of the runner's folders: the files, and the objects that its git borrows. */
  get extent(): { root: string; borrowed: string[] } {
    const lenders = [this.code.history, ...this.code.parts.map(({ mirror }) => mirror)];
    const borrowed = lenders.flatMap(({ folder }) => [join(folder, 'objects'), join(folder, 'lfs/objects')]);
    return { root: this.place.root, borrowed };
  }

  /**
   * Call it after the project's `setup`, and before the work. What differs by now is in no change set, nor is
   * a file that git takes for changed in every clone, because its line ends go against its attributes.
   */
  async begin(): Promise<void> {
    this.setUp = await this.files.read({ takesNew: () => true });
  }

  /** From where the run started to where the attempt starts. */
  diffSoFar(): Promise<Diff> {
    return this.code.history.diff(this.code.base, this.code.start);
  }

  async capture(): Promise<Captured> {
    const { history, base, start } = this.code;
    // What the setup left ignored stays so, or an edit to a `.gitignore` would hand on all of `node_modules`.
    const ignored = new Set(this.setUp.ignored);
    const ended = await this.files.read({
      takesNew: (path) => !coveringEntry(ignored, path),
      isBounded: true,
    });
    const { tree, leftOut } = await withoutSetup(history, {
      started: start,
      setUp: this.setUp.tree,
      ended: ended.tree,
    });
    const own = await history.diff(start, tree);
    const discarded_files = allShown([
      ...leftOut,
      ...ended.ignored.filter((path) => !coveringEntry(ignored, path)),
      ...ended.passedOver.map((path) => coveringEntry(ignored, path) ?? path),
      ...(await this.files.strayFolders(this.place.root)),
      ...(await this.files.setAside(ended.tree, this.setUp.tree)),
    ]);
    return { ...own, tree, whole: start === base ? own : await history.diff(base, tree), discarded_files };
  }

  /** What an attempt that hands nothing on has written: files of the run's code, and new ones. */
  async written(): Promise<{ tracked: string[]; untracked: string[] }> {
    const { history, start } = this.code;
    const { tree, passedOver } = await this.files.read({ takesNew: () => false });
    const changes = await history.changes(this.setUp.tree, tree);
    const bySetup = changes.length > 0 ? await history.added(start, this.setUp.tree) : new Set();
    const tracked = changes.map(({ path }) => path).filter((path) => !bySetup.has(path));
    return { tracked: allShown(tracked), untracked: allShown(passedOver) };
  }

  /** Call it on every path, and only once what was captured is stored. */
  remove(): Promise<void> {
    return removeFolder(this.place.scratch);
  }
}
