import type {
  CreateElicitationRequest,
  CreateElicitationResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import {
  type AnswerAction,
  type ApprovalOption,
  abridged,
  type JsonObject,
  jsonBytes,
  notFound,
  Refusal,
  type SessionApproval,
  type SessionItem,
  type SessionQuestion,
} from '@synod/contracts';
import type { ConversationPlan } from '../plan.ts';
import type { Quirks } from '../presets.ts';
import type { Recorder } from '../transcript/recorder.ts';
import { approvalOf, onceOption, rejectOption, sessionOption } from './approval.ts';
import { likenessOf } from './likeness.ts';
import { checkAnswer, formOf, PART_BYTES, questionOf } from './question.ts';

/** Of each kind. Any more are cancelled. */
const MOST_WAITING = 32;
const ANSWERED = { accept: 'accepted', decline: 'declined', cancel: 'cancelled' } as const;

type ApprovalStatus = Extract<SessionItem, { type: 'approval' }>['status'];

interface WaitingApproval {
  approval: SessionApproval;
  likeness?: string;
  respond(response: RequestPermissionResponse): void;
}

interface WaitingQuestion {
  question: SessionQuestion;
  respond(response: CreateElicitationResponse): void;
}

function waitingIn<Waiting>(all: Map<string, Waiting>, noun: string, id: string): Waiting {
  const waiting = all.get(id);
  if (waiting) return waiting;
  throw notFound(
    `waiting ${noun}`,
    abridged(id),
    'It may have been settled. session.status lists what waits.',
  );
}

/** What an agent has asked of the caller and still waits for, and what the caller has allowed for the session. */
export class Requests {
  private readonly approvals = new Map<string, WaitingApproval>();
  private readonly questions = new Map<string, WaitingQuestion>();
  private readonly allowed = new Set<string | undefined>();

  constructor(
    private readonly recorder: Recorder,
    private readonly quirks: Quirks,
    private readonly plan: Pick<ConversationPlan, 'folder' | 'onEvent'>,
  ) {}

  /** `withdrawn` fires when the agent takes the request back, or dies. */
  askApproval(
    { toolCall, options }: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const call = this.recorder.readCall({
      ...toolCall,
      rawInput: toolCall.rawInput ?? this.quirks.inputOf?.(toolCall),
    });
    const approval = approvalOf(this.recorder.newItemId(), call, options);
    const id = approval.approval_id;
    return new Promise((respond) => {
      const waiting = { approval, respond, likeness: likenessOf(call, this.plan.folder, this.quirks) };
      this.approvals.set(id, waiting);
      if (this.grantIfAllowed(waiting)) return;
      if (this.approvals.size > MOST_WAITING) return this.decide(waiting, 'cancelled');
      withdrawn.addEventListener('abort', () => this.decide(waiting, 'cancelled'));
      this.report({ id, type: 'approval', ...approval, status: 'pending' });
    });
  }

  async askQuestion(
    request: CreateElicitationRequest,
    withdrawn: AbortSignal,
  ): Promise<CreateElicitationResponse> {
    if (request.mode !== 'form' || this.questions.size >= MOST_WAITING) return { action: 'cancel' };
    const schema = formOf(request.requestedSchema as JsonObject);
    const question = questionOf(this.recorder.newItemId(), request.message, schema);
    const id = question.question_id;
    return new Promise((respond) => {
      this.questions.set(id, { question, respond });
      withdrawn.addEventListener('abort', () => this.questions.has(id) && this.answer(id, 'cancel'));
      this.report({ id, type: 'question', ...question, status: 'pending' });
    });
  }

  approve(id: string, optionId?: string): void {
    const waiting = waitingIn(this.approvals, 'approval', id);
    const option = onceOption(waiting.approval, optionId);
    if (option instanceof Refusal) throw option;
    this.decide(waiting, 'approved', option);
  }

  allow(id: string): void {
    const waiting = waitingIn(this.approvals, 'approval', id);
    const own = sessionOption(waiting.approval, this.quirks);
    const option = own ?? onceOption(waiting.approval);
    if (option instanceof Refusal) throw option;
    if (waiting.likeness) this.allowed.add(waiting.likeness);
    this.decide(waiting, own || waiting.likeness ? 'allowed' : 'approved', option);
    for (const other of this.approvals.values()) this.grantIfAllowed(other);
  }

  reject(id: string): void {
    const waiting = waitingIn(this.approvals, 'approval', id);
    this.decide(waiting, 'rejected', rejectOption(waiting.approval, this.quirks));
  }

  answer(id: string, action: AnswerAction, content: JsonObject = {}): void {
    const { question, respond } = waitingIn(this.questions, 'question', id);
    if (action === 'accept') checkAnswer(question, content);
    this.questions.delete(id);
    respond((action === 'accept' ? { action, content } : { action }) as CreateElicitationResponse);
    const shown = this.recorder.redactor.json(content) as JsonObject;
    const kept = jsonBytes(shown) <= PART_BYTES ? { content: shown } : { truncated: true };
    this.report({
      id,
      type: 'question',
      ...question,
      status: ANSWERED[action],
      ...(action === 'accept' && kept),
    });
  }

  cancelAll(): void {
    for (const waiting of this.approvals.values()) this.decide(waiting, 'cancelled');
    for (const id of this.questions.keys()) this.answer(id, 'cancel');
  }

  private grantIfAllowed(waiting: WaitingApproval): boolean {
    const option = onceOption(waiting.approval);
    if (!this.allowed.has(waiting.likeness) || option instanceof Refusal) return false;
    this.decide(waiting, 'allowed', option);
    return true;
  }

  private decide(
    { approval, respond }: WaitingApproval,
    status: ApprovalStatus,
    option?: ApprovalOption,
  ): void {
    if (!this.approvals.delete(approval.approval_id)) return;
    respond({
      outcome: option ? { outcome: 'selected', optionId: option.option_id } : { outcome: 'cancelled' },
    });
    this.report({ id: approval.approval_id, type: 'approval', ...approval, status });
  }

  private report(item: SessionItem): void {
    this.plan.onEvent({ type: 'item', item });
    this.plan.onEvent({
      type: 'requests',
      approvals: [...this.approvals.values()].map(({ approval }) => approval),
      questions: [...this.questions.values()].map(({ question }) => question),
    });
  }
}
