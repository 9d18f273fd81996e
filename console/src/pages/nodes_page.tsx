import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { get, send } from "../api";
import * as format from "../format";
import { usePolled } from "../hooks";
import type { Cluster, Member, NodeStatus } from "../model";
import { linkTo, linkToQuery } from "../route";
import { Card, Confirm, Failure, Loading, Names, Tile, Trouble } from "../widgets";

const MOST_QUERIES = 8;

/** The figures of one that is not are old. */
function isHeard(member: Member): boolean {
  return member.state !== "unreachable";
}

function consoleOf({ url }: Member): string | undefined {
  return /^https?:\/\//.test(url) ? `${url}/${linkTo("nodes")}` : undefined;
}

function Drain({
  member,
  failed,
}: {
  member: Member;
  failed: (error: unknown) => void;
}): JSX.Element {
  const [isAsking, setAsking] = useState(false);
  const [sent, setSent] = useState<{ undo: boolean }>();
  const isDraining = member.state === "draining" || member.state === "drained";
  const drain = async (undo: boolean): Promise<void> => {
    const request = { node: member.name, undo };
    setSent(request);
    failed(undefined);
    await send("POST", "drain", JSON.stringify(request)).catch(failed);
    setSent((last) => (last === request ? undefined : last));
  };
  return (
    <>
      {/* A drain is answered when it has ended, and can be undone before that. */}
      <button
        disabled={sent?.undo === isDraining}
        onClick={() => (isDraining ? void drain(true) : setAsking(true))}
      >
        {isDraining ? "Undo drain" : "Drain…"}
      </button>
      {isAsking && (
        <Confirm
          question={`Drain ${member.name}?`}
          details="Its work moves to the other nodes while the queries run. It stays in the cluster, and takes no work until this is undone."
          verb="Drain the node"
          done={(isSure) => {
            setAsking(false);
            if (isSure) void drain(false);
          }}
        />
      )}
    </>
  );
}

function Tiles({ node, members }: { node: NodeStatus; members: Member[] }): JSX.Element {
  const states = [...new Set(members.map(({ state }) => state))].sort().reverse();
  const tally = (state: string): string =>
    `${members.filter((one) => one.state === state).length} ${state}`;
  const workers = members.reduce((sum, member) => sum + member.workers, 0);
  return (
    <div class="tiles">
      <Tile
        label="Nodes"
        value={format.count(members.length)}
        note={states.map(tally).join(", ")}
        isBad={states.includes("unreachable")}
      />
      <Tile
        label="CPU"
        value={`${format.cores(node.cores)} cores`}
        note={`on ${format.counted(workers, "worker")}`}
      />
      <Tile
        label="State"
        value={format.bytes(node.state_bytes)}
        note={`of at most ${format.bytes(node.memory_limit_bytes)}`}
      />
    </div>
  );
}

function Members({ cluster, picked }: { cluster: Cluster; picked: string | null }): JSX.Element {
  const [failure, setFailure] = useState<unknown>();
  const hasPlugins = cluster.nodes.some(({ plugins }) => plugins.length > 0);
  const row = (member: Member): JSX.Element => {
    const url = consoleOf(member);
    const figure = (text: string): string => (isHeard(member) ? text : "–");
    return (
      <tr key={member.name} aria-current={member.name === picked || undefined}>
        <td class="badged">
          {member.name} {member.coordinator && <span class="badge shared">coordinator</span>}
        </td>
        <td>
          <span class={`badge ${member.state}`}>{member.state}</span>
        </td>
        <td class="number">{format.count(member.workers)}</td>
        <td class="number">{figure(format.cores(member.cores))}</td>
        <td class="number">{figure(format.bytes(member.state_bytes))}</td>
        <td class="share">
          {member.queries.length === 0 ? (
            "–"
          ) : (
            <Names names={member.queries} most={MOST_QUERIES} link={linkToQuery} />
          )}
        </td>
        {hasPlugins && <td class="wrap">{member.plugins.join(", ") || "–"}</td>}
        <td>
          {member.name === cluster.node ? (
            <span class="dim">this one</span>
          ) : (
            url && (
              <a href={url} aria-label={`Open the console of ${member.name}`}>
                Open
              </a>
            )
          )}
        </td>
        <td class="number">
          <Drain member={member} failed={setFailure} />
        </td>
      </tr>
    );
  };
  return (
    <Card title="Nodes">
      <Failure error={failure} />
      <div class="scroll tall">
        <table>
          <thead>
            <tr>
              <th>Name</th>
              <th>State</th>
              <th class="number">Workers</th>
              <th class="number">Cores</th>
              <th class="number">Memory</th>
              <th>Queries</th>
              {hasPlugins && <th>Plugins</th>}
              <th>Console</th>
              <th />
            </tr>
          </thead>
          <tbody>{cluster.nodes.map(row)}</tbody>
        </table>
      </div>
    </Card>
  );
}

function Links({ members, picked }: { members: Member[]; picked: string | null }): JSX.Element {
  const links = members
    .filter(isHeard)
    .flatMap(({ name, links }) => links.map((link) => ({ from: name, ...link })));
  return (
    <Card title="Links" tools={<span class="dim grow">as each node measures them</span>}>
      {links.length === 0 ? (
        <p class="empty">None is measured yet.</p>
      ) : (
        <div class="scroll tall" tabIndex={0}>
          <table>
            <thead>
              <tr>
                <th>From</th>
                <th>To</th>
                <th class="number">Delay</th>
                <th class="number">Traffic</th>
                <th class="number">Capacity</th>
              </tr>
            </thead>
            <tbody>
              {links.map(({ from, node, delay_ms, traffic_mbits, capacity_mbits }) => (
                <tr key={`${from} ${node}`} aria-current={from === picked || undefined}>
                  <td>{from}</td>
                  <td>{node}</td>
                  <td class="number">{format.millis(delay_ms)}</td>
                  <td class="number">{format.megabits(traffic_mbits)}</td>
                  <td class="number">{format.megabits(capacity_mbits)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}

export function NodesPage({ parameters }: { parameters: URLSearchParams }): JSX.Element {
  const { data: node, error } = usePolled(() => get<NodeStatus>("node"), "");
  if (!node) return error === undefined ? <Loading /> : <Failure error={error} />;
  const { cluster } = node;
  if (!cluster) return <p class="card empty">This node is in no cluster.</p>;
  const picked = parameters.get("node");
  return (
    <>
      <Failure error={error} retries />
      <Trouble node={node} />
      <h1 class="clip">Cluster {cluster.name}</h1>
      <Tiles node={node} members={cluster.nodes} />
      <Members cluster={cluster} picked={picked} />
      {cluster.nodes.length > 1 && <Links members={cluster.nodes} picked={picked} />}
    </>
  );
}
