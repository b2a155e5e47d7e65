// What the server sends, and the page's description of an element. This file is not served.

type Problem = { cause: string; hint: string | null };
type Tone = "attention" | "bad" | "good" | "busy" | "plain" | "dim";
type Teams = Record<string, Team | { name: string; error: Problem }>;
type Usage = { tokens: number | null; cost: string | null };

type Team = Usage & {
  name: string; run: string; folder: string; goal: string | null; progress: string; notes: string[];
  is_up: boolean; needs_recovery: boolean; has_worktrees: boolean;
  tasks: { total: number; completed: number }; tasks_revision: number; mail_revision: number;
  members: Member[]; needs: Need[]; more_needs: number;
};

type Member = Usage & {
  name: string; agent: string; is_ai: boolean; lead: boolean; paused: boolean; has_pane: boolean;
  state: "starting" | "working" | "idle" | "waiting" | "running" | "exited" | "crashed" | "failed" | "stopped";
  reason: string | null; since: string | null; task: { id: string; subject: string } | null;
  unread: number; context: number | null;
};

type PermissionNeed = {
  key: string; kind: "permission"; member: string; prompt: string; summary: string;
  since: string; denied_at: string | null; is_question: boolean;
};
type Need = PermissionNeed | ({ key: string } & (
  | { kind: "question" | "waiting"; member: string; text: string }
  | { kind: "member_failed"; member: string; text: string; last_output: string | null }
  | { kind: "team_died" }
  | { kind: "review" | "stuck"; task: TaskRow }
  | { kind: "mail"; id: string; from: string; text: string; sent: string }
  | { kind: "merge"; count: number }
));

type Prompt = {
  tool: string; arguments: [string, string][]; always: string | null;
  questions: { question: string; options: { label: string; description: string | null }[] }[];
};

type TaskAction = "accept" | "reject" | "drop" | "retry" | "fail" | "remove";
type TaskRow = {
  id: string; subject: string; owner: string | null; stage: string; tone: Tone; detail: string | null;
  waits_for: string[]; priority: number; revision: number; commit: string | null; actions: TaskAction[];
};
type Task = TaskRow & Usage & {
  description: string | null; result: string | null; failure: string | null; refusal: string | null;
  after: string[]; blocks: string[];
};
type TaskPage = { total: number; tasks: TaskRow[] };
type Graph = {
  total: number; shown: number; across: number; cell: number; gap: number;
  rows: { tasks: TaskRow[]; above: string; through: string }[];
};

type ChangedFile = { path: string; renamed_from: string | null; added: number | null; removed: number | null };
type Diff = { from: string; to: string; files: ChangedFile[]; more_files: number };
type Patch = { rows: [string, string][]; is_cut: boolean };
type MergeCheck = {
  into: string; branch: string; commits: { id: string; subject: string }[]; commit_count: number;
  file_count: number; left_out: string[]; in_review: string[]; left_behind: string[];
  check: { tasks: unknown; other_commits: unknown };
};

type Mail = { id: string; from: string; to: string; text: string; sent: string; delivered: unknown };
type Entry = { at: string | null; kind: string; tool?: string; text: string };
type Transcript = { first: number; entries: Entry[] };
type Run = {
  text: string; fg?: number | string; bg?: number | string;
  bold?: boolean; dim?: boolean; italic?: boolean; underline?: boolean; reverse?: boolean;
};

/** Something to ask of a team. Once it is done, `done` runs and the page goes to the address from `next`. */
type Intent = {
  team: string; action: object; seen?: { task: string; commit: string | null }; done?: () => void;
  next?: () => string; confirm?: { question: string; effect: string };
};
type Resource<T> = { data: T | undefined; problem: Problem | null; retry: () => void };

type Props = Record<string, any>;
type View = { selector: string; props: Props; children: (View | string)[] };
type Child = View | string | null | undefined | false | Child[];
