// What the node answers, as far as the console reads it. See docs/openapi.json.

export interface Member {
  name: string;
  url: string;
  state: "working" | "standby" | "draining" | "drained" | "unreachable";
  coordinator: boolean;
  workers: number;
  cores: number;
  state_bytes: number;
  queries: string[];
  plugins: string[];
  links: { node: string; delay_ms: number; capacity_mbits: number; traffic_mbits: number }[];
}

export interface Cluster {
  name: string;
  node: string;
  nodes: Member[];
}

export interface NodeStatus {
  worker_loads: number[];
  spare_cores: number;
  cores: number;
  saved_cores: number;
  state_bytes: number;
  memory_limit_bytes: number;
  read_only: boolean;
  trouble: string | null;
  cluster: Cluster | null;
}

export interface Operator {
  id: string;
  inputs: string[];
  name: string;
  details: string;
  role: "source" | "step" | "sink";
  queries: number;
  nodes: string[];
  rows_in: number;
  rows_out: number;
  cpu_ns: number;
  state_bytes: number;
  rate_in: number;
  rate_out: number;
  cores: number;
  blocked: number;
  query_names?: string[];
  sql?: { definition: number | null; begin: number; end: number } | null;
}

export interface Query {
  name: string;
  state: "running" | "recovering" | "stopped" | "finished" | "failed";
  error: string | null;
  cut_off: boolean;
  latency_target_ms: number | null;
  p50_ms: number | null;
  p99_ms: number | null;
  projected_p99_ms: number | null;
  results: number;
  results_over_target: number;
  cores: number;
  cores_alone: number;
  cpu_seconds: number;
  rows_read: number;
  rows_written: number;
  late_rows: number;
  bad_rows: number;
  state_bytes: number;
  warnings: string[];
  /** 0 outside a cluster. */
  generation: number;
  placement: {
    node: string;
    leader: boolean;
    key_groups: number;
    readers: number;
    cores: number;
    state_bytes: number;
  }[];
  diagnosis: { trouble: boolean; text: string; hint: string; bottleneck: string; limited: boolean };
}

export interface Sample {
  place: string;
  fault: string;
}

export interface Source {
  table: string;
  event_time: boolean;
  ended: boolean;
  split_count: number;
  splits: {
    name: string;
    watermark_ms: number | null;
    waited_for: boolean;
    holds: boolean;
    quiet_ms: number | null;
  }[];
  late_samples: Sample[];
  bad_samples: Sample[];
}

export type Series = (number | null)[];

export interface QueryInFull extends Query {
  sql: string;
  definitions: string[];
  operators: Operator[];
  sources: Source[];
  checkpoints: { number: number; time_ms: number; bytes: number; duration_ms: number | null }[];
  timeline: { time_ms: number[] } & Record<
    "p50_ms" | "p99_ms" | "read_per_second" | "written_per_second" | "lag_ms" | "cores",
    Series
  >;
}

export interface Columns {
  columns: { name: string; type: string }[];
  updates: boolean;
  table: string;
  key: string[];
}

export interface Submission {
  name: string;
  sql: string;
  latency_ms: number | null;
  replace: boolean;
}

export interface Verdict {
  admitted: boolean;
  added_cores: number | null;
  projected_p99_ms: number | null;
  steps: { name: string; details: string; reused_from: number }[];
  notices: string[];
  refusal?: { reason: string; remedy: string };
  preview?: Columns & { rows: string[] };
}

export interface Check {
  ok: boolean;
  error?: string;
  hint?: string;
  begin?: number;
  end?: number;
}

export interface Table {
  name: string;
  statement: string;
}
