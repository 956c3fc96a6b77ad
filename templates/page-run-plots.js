// The sections of page-run.js that have charts.

function gpuCharts(job) {
  const end = Math.max(job.run_seconds ?? 0, most(job.samples.map(([time]) => time)));
  const draw = (column, title, tone, unit, top) => {
    const amount = (value) => whole(Math.round(value)) + unit;
    const points = job.samples
      .filter((sample) => known(sample[column]))
      .map((sample) => ({
        x: sample[0],
        y: sample[column],
        says: `${amount(sample[column])} at ${duration(sample[0])}`,
      }));
    if (!points.length) return null;
    const peak = most(points.map((point) => point.y));
    return chart({
      title: joined(nameOf(job), title),
      value: `peak ${amount(peak)}`,
      remark: joined('the busiest GPU', job.gpu.model),
      x: timeAxis(end),
      y: axis(0, top ?? peak, { widen: true, parts: top ? 2 : 4 }),
      layers: [
        {
          kind: 'area',
          tone,
          points: [{ x: points[0].x, y: 0 }, ...points, { x: points.at(-1).x, y: 0 }],
        },
        { kind: points.length > 1 ? 'curve' : 'dots', tone, points },
      ],
    });
  };
  return el(
    'div.grid',
    draw(1, 'Utilization', 'plain', '%', 100),
    draw(2, 'Memory', 'second', ' MiB'),
  );
}

function gpuSection() {
  const sampled = jobs.filter((job) => job.samples.length);
  const all = jobs.filter((job) => known(job.gpu.peak_utilization)).length;
  return (
    sampled.length > 0 &&
    section(
      'GPU use',
      all > sampled.length && el('small', `of ${sampled.length} of ${count(all, 'job')}`),
      pager(sampled, 2, gpuCharts, el('div.stack')),
    )
  );
}

function variantAddress(study, point) {
  const job = jobs.find((one) => one.base === study.job && one.variant === point.variant);
  return job && mainLog(job) && logAddress(mainLog(job));
}

function speedUpChart(points) {
  const fewest = points[0].gpus;
  const widest = most(points.map((point) => point.gpus));
  const measured = [...points]
    .sort((a, b) => a.gpus - b.gpus)
    .map((point) => ({
      x: point.gpus,
      y: point.speed_up,
      says: `${point.variant}: ${number(point.speed_up)}× on ${count(point.gpus, 'GPU')}, ${Math.round(point.efficiency * 100)}% efficient`,
      leads: point.leads,
    }));
  const ideal = [measured[0].x, widest].map((x) => ({ x, y: x / fewest }));
  return chart({
    title: 'Speed-up',
    value: `${number(measured.at(-1).y)}× on ${count(widest, 'GPU')}`,
    remark: 'against the number of GPUs; the ideal is dashed',
    x: { ...axis(0, widest), ticks: [...new Set(measured.map((point) => point.x))] },
    y: axis(0, most([...measured, ...ideal].map((point) => point.y)), {
      widen: true,
      label: (y) => `${number(y)}×`,
    }),
    layers: [
      { kind: 'guide', tone: 'quiet', points: ideal },
      { kind: 'curve', tone: 'plain', points: measured },
      { kind: 'dots', tone: 'plain', points: measured },
    ],
  });
}

function ratioChart(points) {
  const columns = points.map((point, x) => ({
    x,
    y: point.ratio,
    says: `${point.variant}: ${number(point.ratio)}×`,
    leads: point.leads,
  }));
  const heights = [0, ...columns.map((point) => point.y)];
  return chart({
    title: 'Ratio',
    remark: 'to the first variant',
    x: axis(-0.5, points.length - 0.5, {
      label: (i) => points[i].variant.slice(0, 12),
      step: Math.ceil,
      parts: 5,
    }),
    y: axis(least(heights), most(heights), { widen: true, label: (y) => `${number(y)}×` }),
    layers: [{ kind: 'columns', tone: 'plain', width: 0.5, points: columns }],
  });
}

function variantsSection(sheet, i) {
  const study = studies[i];
  const points = study.points.map((point) => ({ ...point, leads: variantAddress(study, point) }));
  const having = (key) => points.filter((point) => known(point[key]));
  const linked = ([name, ...rest]) => [
    link(points.find((point) => point.variant === name.text)?.leads, name.text),
    ...rest,
  ];
  const plot =
    having('efficiency').length > 1
      ? speedUpChart(having('efficiency'))
      : having('ratio').length > 1 && ratioChart(having('ratio'));
  const terms = [
    `The ratio compares each value with that of ‘${points[0].variant}’.`,
    having('efficiency').length > 1 &&
      ' The efficiency is 100% where twice the GPUs give twice the speed.',
  ];
  return section(
    sheet.title,
    null,
    el('div.grid', plot, el('div.stack', sheetTable(sheet, linked), el('p.aside', terms))),
  );
}

function metricsSection(sheet) {
  const told = trends.filter((trend) => trend.points.length > 1);
  return section(
    'Metrics',
    !told.length && el('small', 'no earlier run has these'),
    sheetTable(sheet),
    told.length > 0 &&
      trendGrid(
        told,
        (trend) => joined(trend.latest.name, jobs.length > 1 && trend.job),
        (point) => commitUrl(run, point.commit),
      ),
  );
}
