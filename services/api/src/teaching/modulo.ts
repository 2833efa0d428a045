import { hash } from 'node:crypto';
import type { Placement } from 'shelflife/cache';

/** Hash modulo the node count: even, but a new node moves nearly every key. */
export function modulo<Node>(nodes: Map<string, Node>): Placement<Node> {
  const list = [...nodes.values()];
  return (key) => list[Number(BigInt(`0x${hash('md5', key)}`) % BigInt(list.length))] as Node;
}
