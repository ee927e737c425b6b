/* The flow of `terapipe sample`: the start of a sort, with the cut points as its output. */
#include "launch/flow/balance.h"
#include "launch/flow/output.h"

bool flow_sample(struct flow *flow, struct error *err)
{
    struct intake intake;
    struct receipt sample;
    struct output output = output_begin(flow);
    flow_phase(flow, PHASE_SPLITS, 0, 0);
    bool ok = intake_begin(&intake, flow, &flow->request->inputs.files, 0, err) &&
              intake_await(&intake, err) &&
              take_sample(flow, &intake, intake.split_bytes, &sample, err) &&
              flow_goes_on_after(flow, ROLE_SAMPLER);
    if (ok) {
        output_add_text(&output, partition_file_of(flow, sample.part_cuts));
        ok = output_publish(&output, NULL, err);
        flow->summary.part_count = 0;
    }
    output_free(&output);
    intake_free(&intake);
    return ok;
}
