// The way to other studies: in the order in which this tab last showed the list, or else the server's.

const queue = recall("sessionStorage", "queue") ?? []; // [{ href, finished }]
const placeInQueue = queue.findIndex(({ href }) => href === location.href);

// `which` is "previous", "next", "unfinished" or "list". Gives undefined where there is none.
function linkTo(which) {
  if (which === "list") return byId("list").href;
  if (placeInQueue < 0) return server?.links[which] ?? undefined;
  if (which !== "unfinished") return queue[placeInQueue + (which === "next" ? 1 : -1)]?.href;
  return [...queue.slice(placeInQueue + 1), ...queue.slice(0, placeInQueue)].find(
    (each) => !each.finished,
  )?.href;
}

async function go(which) {
  const href = linkTo(which) ?? (which === "unfinished" && linkTo("list"));
  if (!href) return say(`There is no ${which} study.`);
  const seen = work;
  await store.sending;
  // The reader must first see a failed save, or what another tab changed.
  if (store.fault || work !== seen) return;
  if (placeInQueue >= 0) {
    queue[placeInQueue].finished = work.chart.reviewed;
    remember("sessionStorage", "queue", queue);
  }
  location.href = href;
}
