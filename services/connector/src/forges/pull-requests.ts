import {
  type BranchStanding,
  type CallResult,
  type FoundPullRequest,
  type PullRequestState,
  type PullRequestWish,
  type RunBranch,
  withoutMiddle,
} from '@synod/contracts';
import { type Forge, ForgeError, type PullRequest, type Text, unless } from './adapters/forge.ts';

/** Each leaves room under the tightest forge's limit, for what is added to it. */
const TITLE_CHARS = 240;
const BODY_CHARS = 60_000;
const MARK = /<!-- synod-run: (\S+) -->/g;

/** The last mark counts, since the text before it is anybody's. */
function isOwn({ body }: PullRequest, runId: string): boolean {
  return [...body.matchAll(MARK)].at(-1)?.[1] === runId;
}

/** The run's pull request, or else an open one that has its branch. */
async function find(
  forge: Forge,
  { repository, branch, run_id, number }: RunBranch,
): Promise<{ own?: PullRequest; rival?: PullRequest }> {
  if (number !== undefined) return { own: await forge.pullRequest(repository, number) };
  const all = await forge.pullRequestsFrom(repository, branch);
  return { own: all.find((pull) => isOwn(pull, run_id)), rival: all.find(({ state }) => state === 'open') };
}

function taken({ repository, branch }: RunBranch, why: string): CallResult<never> {
  const message = `The branch "${branch}" of ${repository} ${why}. Give the node another branch.`;
  return {
    result: 'refused',
    failure: { code: 'pull_request.branch_taken', message, details: { repository, branch } },
  };
}

function found({ url, number, state, base }: PullRequest): FoundPullRequest {
  return { url, number, state, base };
}

export async function checkBranch(forge: Forge, wanted: RunBranch): Promise<CallResult<BranchStanding>> {
  const default_branch = await forge.defaultBranch(wanted.repository);
  if (wanted.branch === default_branch) return taken(wanted, 'is its default branch');
  const branch = await unless([404], forge.branch(wanted.repository, wanted.branch));
  if (branch && !branch.mayPush) return taken(wanted, 'is protected');
  const pulls = await unless([404], find(forge, wanted));
  if (!pulls) {
    // The repository has just answered, so it is not what is missing.
    const lack = wanted.number === undefined ? 'its pull requests' : `the pull request #${wanted.number}`;
    const message = `${wanted.repository} does not show ${lack}. Check that pull requests are turned on there, and that the connection's account may use them.`;
    return { result: 'refused', failure: { code: 'forge.refused', message } };
  }
  const { own, rival } = pulls;
  if (!own && rival) return taken(wanted, `belongs to ${rival.url}`);
  const answer = {
    default_branch,
    head_sha: branch?.head_sha ?? null,
    pull_request: own ? found(own) : null,
  };
  return { result: 'answered', answer };
}

function textOf({ title, body, run_id }: PullRequestWish, publicUrl: string | undefined): Text {
  const link = publicUrl ? `[${run_id}](${publicUrl.replace(/\/$/, '')}/runs/${run_id})` : `\`${run_id}\``;
  return {
    title: withoutMiddle(title, TITLE_CHARS).replace(/\s+/g, ' ').trim(),
    body: `${withoutMiddle(body.trimEnd(), BODY_CHARS)}\n\nRun: ${link}\n\n<!-- synod-run: ${run_id} -->`,
  };
}

/** However often it is cut short and tried again, there is one pull request. */
export async function putPullRequest(
  forge: Forge,
  wish: PullRequestWish,
  publicUrl: string | undefined,
): Promise<CallResult<FoundPullRequest & { warnings: string[] }>> {
  const text = textOf(wish, publicUrl);
  const { own, rival } = await find(forge, wish);
  if (!own && rival) return taken(wish, `belongs to ${rival.url}`);
  if (own?.state === 'open') await forge.rewrite(own, text);
  const pull = own ?? (await open(forge, wish, text));
  // Once the run knows of it, its labels and reviewers are people's to change.
  const isNew = wish.number === undefined && pull.state === 'open';
  return {
    result: 'answered',
    answer: { ...found(pull), warnings: isNew ? await adorn(forge, pull, wish) : [] },
  };
}

async function open(forge: Forge, wish: PullRequestWish, text: Text): Promise<PullRequest> {
  const { repository, branch, draft } = wish;
  const base = wish.base ?? (await forge.defaultBranch(repository));
  try {
    return await forge.open(repository, { ...text, branch, base, draft });
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    // An earlier try may have got there after all.
    const { own } = await find(forge, wish);
    if (own) return own;
    for (const name of [base, branch])
      if (!(await unless([404], forge.branch(repository, name))))
        throw new ForgeError(422, `It has no branch "${name}".`);
    throw error;
  }
}

/** A pull request that lacks a label or a reviewer is better than none. */
async function adorn(
  forge: Forge,
  pull: PullRequest,
  { labels, reviewers }: PullRequestWish,
): Promise<string[]> {
  const leftOut = async (names: string[], add: Forge['addLabels']): Promise<string[]> =>
    names.length === 0 ? [] : ((await unless([400, 403, 404, 422], add(pull, names))) ?? names);
  return [
    ...(await leftOut(labels, forge.addLabels)).map((name) => `The forge did not take the label "${name}".`),
    ...(await leftOut(reviewers, forge.addReviewers)).map(
      (name) => `The forge did not take the reviewer "${name}".`,
    ),
  ];
}

export async function closeOwn(forge: Forge, wanted: RunBranch): Promise<PullRequestState | null> {
  const { own } = await find(forge, wanted);
  if (own?.state !== 'open') return own?.state ?? null;
  await forge.close(own);
  return 'closed';
}
