import {
  type Check,
  type ReviewComment,
  type Sighting,
  type Watch,
  type WatchEvent,
  withoutMiddle,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { type Author, type Forge, type Inspected, type Review, unless } from './adapters/forge.ts';

/** Together they keep a step's output well under its limit, and a prompt readable. */
const MOST_CHECKS = 100;
const SUMMARY_CHARS = 1000;
const MOST_COMMENTS = 100;
const COMMENT_CHARS = 8000;
const ALL_COMMENTS_CHARS = 100_000;

const WORST_FIRST: Check['state'][] = ['failed', 'pending', 'passed', 'skipped'];

interface Look {
  /** Left out while the forge has not caught up with a push. */
  sighting?: Sighting;
  /** Changes whenever anything happens to the pull request. */
  activity: string;
  /** The forge hints at a conflict, which counts once it has done so for a while. */
  mayClash: boolean;
}

/** What a look needs to remember from earlier ones. */
interface Memory {
  /** Whether a hint at a conflict for this head has lasted. */
  hasClashed(head_sha: string): boolean;
  /** The ids of reviews whose authors were found to lack write access. */
  strangers: Set<string>;
}

interface Finding {
  event: WatchEvent;
  ids: string[];
}

/** Reads a pull request, and says whether the watch is over. */
export async function look(forge: Forge, watch: Watch, memory: Memory): Promise<Look> {
  const pull = await forge.pullRequest(watch.repository, watch.number);
  const { state, head_sha } = pull;
  // For a moment after a push, a pull request still shows its earlier head, and that head's checks.
  if (state === 'open' && head_sha !== watch.head_sha) {
    const branch = await unless([404], forge.branch(watch.repository, pull.branch));
    if (branch && branch.head_sha !== head_sha) return { activity: branch.head_sha, mayClash: false };
  }
  const checks = await pull.checks();
  const awaitsReviews =
    state === 'open' && watch.until.some((event) => /^(approved|changes_requested)$/.test(event));
  const reviews = awaitsReviews ? await forge.reviews(pull) : [];
  const mayWrite = writersOf(forge, pull);

  const news: Review[] = [];
  for (const review of latestOfEach(reviews)) {
    const id = `review:${review.id}`;
    if (!watch.until.includes(review.verdict) || watch.reported.includes(id) || memory.strangers.has(id))
      continue;
    if (await mayWrite(review.author)) news.push({ ...review, id });
    else memory.strangers.add(id);
  }
  const hasConflict = pull.conflict === 'yes' || (pull.conflict === 'perhaps' && memory.hasClashed(head_sha));
  const finding = findingOf(watch, pull, { checks, reviews: news, hasConflict });
  const failing = state === 'open' && checks.some((check) => check.state === 'failed');
  const seen = {
    activity: sha256(JSON.stringify([head_sha, checks, reviews])),
    mayClash: pull.conflict === 'perhaps' && !hasConflict,
  };
  if (!finding) return { ...seen, sighting: { state, failing, head_sha } };
  const { comments, ids } = await newComments(forge, pull, watch, mayWrite);
  const ending = {
    event: finding.event,
    checks: shown(checks),
    comments,
    reported: [...finding.ids, ...ids],
  };
  return { ...seen, sighting: { state, failing, head_sha, ending } };
}

/** Bad news comes before good, and a conflict first, as checks and reviews are of code that must change anyway. */
function findingOf(
  { until, reported, node }: Watch,
  { state, head_sha }: Inspected,
  {
    checks,
    reviews,
    hasConflict,
  }: { checks: (Check & { id: string })[]; reviews: Review[]; hasConflict: boolean },
): Finding | undefined {
  if (state !== 'open') return { event: state, ids: [] };
  const having = (wanted: Check['state']): string[] =>
    checks.filter((check) => check.state === wanted).map(({ id }) => id);
  const ofHead = (event: string, id: string): string => `${node}:${event}:${head_sha.slice(0, 12)}:${id}`;
  const failed = having('failed');
  const hasPassed = having('passed').length > 0 && failed.length + having('pending').length === 0;
  const candidates = {
    conflict: hasConflict ? [ofHead('conflict', '')] : [],
    changes_requested: reviews.filter(({ verdict }) => verdict === 'changes_requested').map(({ id }) => id),
    checks_failed: failed.map((id) => ofHead('failed', id)),
    approved: reviews
      .filter(({ verdict, isStale }) => verdict === 'approved' && !isStale)
      .map(({ id }) => id),
    checks_passed: hasPassed ? [ofHead('passed', '')] : [],
  };
  return (Object.keys(candidates) as (keyof typeof candidates)[])
    .filter((event) => until.includes(event))
    .map((event) => ({ event, ids: candidates[event].filter((id) => !reported.includes(id)) }))
    .find(({ ids }) => ids.length > 0);
}

function latestOfEach(reviews: Review[]): Review[] {
  return [...new Map(reviews.map((review) => [review.author.id, review])).values()];
}

/** Asks once about each author. One whose account is gone has no name. */
function writersOf(forge: Forge, pull: Inspected): (author: Author) => Promise<boolean> {
  const known = new Map<number, boolean>();
  return async (author) => {
    const may = known.get(author.id) ?? (author.name !== '' && (await forge.mayWrite(pull, author)));
    known.set(author.id, may);
    return may;
  };
}

/** The newest that fit, oldest first. The rest are left for a later step. */
async function newComments(
  forge: Forge,
  pull: Inspected,
  watch: Watch,
  mayWrite: (author: Author) => Promise<boolean>,
): Promise<{ comments: ReviewComment[]; ids: string[] }> {
  const reported = new Set(watch.reported);
  const all = (await forge.comments(pull)).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const [comments, ids] = [[] as ReviewComment[], [] as string[]];
  let room = ALL_COMMENTS_CHARS;
  for (const { id, author, path, line, body } of all.reverse()) {
    if (ids.length === MOST_COMMENTS || room < COMMENT_CHARS) break;
    if (body.trim() === '' || reported.has(`comment:${id}`) || !(await mayWrite(author))) continue;
    const text = withoutMiddle(body, COMMENT_CHARS);
    comments.unshift({ author: author.name, path, line, body: text });
    ids.push(`comment:${id}`);
    room -= text.length;
  }
  return { comments, ids };
}

function shown(checks: Check[]): Check[] {
  return checks
    .toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state))
    .slice(0, MOST_CHECKS)
    .map(({ name, state, summary, url }) => ({
      name: withoutMiddle(name, SUMMARY_CHARS),
      state,
      summary: withoutMiddle(summary, SUMMARY_CHARS),
      url: url !== null && url.length <= SUMMARY_CHARS ? url : null,
    }));
}
