// Clock and feeder in HDL, so that Python wakes once a batch rather than once a clock.
// The clock stands still between batches, so the design sees one unbroken stream.
// sim.rtl.batches describes the files and the signals that cocotb sets and reads.
`timescale 1ns / 1ps
module harness #(
    parameter CHIPS = 64, BANKS = 4, COLUMNS = 512, REQUEST_BITS = 48, RESPONSE_BITS = 512,
    parameter BATCH_RECORDS = 1, HALF_PERIOD_PS = 5000
);
  // Time for the last write to reach its pins, and the last event its counter.
  localparam TAIL_CLOCKS = 4;

  reg [31:0] batch  /*verilator public_flat_rw*/ = 0;
  reg [31:0] finished  /*verilator public_flat_rw*/ = 0;
  reg [31:0] count  /*verilator public_flat_rw*/ = 0;
  reg [31:0] patience  /*verilator public_flat_rw*/ = 0;
  reg [47:0] extent  /*verilator public_flat_rw*/ = 0;
  reg [7:0] back_pressure  /*verilator public_flat_rw*/ = 0;
  reg [7:0] reset_clocks  /*verilator public_flat_rw*/ = 0;
  reg drain  /*verilator public_flat_rw*/ = 0;

  reg hung  /*verilator public_flat_rw*/ = 0;
  reg [63:0] cycles  /*verilator public_flat_rw*/ = 0;
  reg [63:0] unknowns  /*verilator public_flat_rw*/ = 0;
  reg [47:0] hits  /*verilator public_flat_rw*/, misses  /*verilator public_flat_rw*/;
  reg [47:0] reopens  /*verilator public_flat_rw*/, conflicts  /*verilator public_flat_rw*/;
  reg [47:0] stalls  /*verilator public_flat_rw*/;

  reg [127:0] records[0:BATCH_RECORDS-1];
  reg [127:0] record = 0;
  reg clk = 0, rst = 0, offered = 0, response_ready = 1;
  reg [63:0] elapsed = 0, requests = 0, responses = 0;
  reg [31:0] noise = 1, quiet = 0, next = 0;
  reg [7:0] idle = 0;
  reg [8*32-1:0] name;
  integer stimulus_file, response_file, pin_file, status;

  wire is_write = record[48];
  wire [111:0] request = {record[127:64], record[47:0]};
  wire request_ready, write_ready, response_valid, ready, busy;
  wire [RESPONSE_BITS-1:0] response;
  wire [47:0] hit_count, miss_count, reopen_count, conflict_count, stall_count;

  voxmem_board #(
      .CHIPS(CHIPS), .BANKS(BANKS), .COLUMNS(COLUMNS),
      .REQUEST_BITS(REQUEST_BITS), .RESPONSE_BITS(RESPONSE_BITS)
  ) board (
      .clk(clk), .rst(rst), .extent(extent), .quality(record[49]), .ready(ready), .busy(busy),
      .request__payload(request[REQUEST_BITS-1:0]), .request__valid(offered && !is_write),
      .request__ready(request_ready),
      .write__payload(request[63:0]), .write__valid(offered && is_write), .write__ready(write_ready),
      .response__payload(response), .response__valid(response_valid), .response__ready(response_ready),
      .counters__hits(hit_count), .counters__misses(miss_count), .counters__reopens(reopen_count),
      .counters__conflicts(conflict_count), .counters__stalls(stall_count)
  );

  reg [64*23-1:0] pins = 0;
  reg [(RESPONSE_BITS+31)/32*32-1:0] padded;
  reg taken;

  // One clock: drive, look at what the edge will see, then make the edge.
  task tick;
    begin
      noise = noise * 1664525 + 1013904223;
      response_ready = noise[31:24] >= back_pressure;
      if (!offered && !rst && next < count) begin
        record  = records[next];
        offered = idle == record[63:56];
        if (ready) idle = offered ? 0 : idle + 1;
      end
      #(HALF_PERIOD_PS / 1000.0);

      pins[64*0+:CHIPS] = board.cke;
      pins[64*1+:CHIPS] = board.cs_n;
      pins[64*2+:CHIPS] = board.ras_n;
      pins[64*3+:CHIPS] = board.cas_n;
      pins[64*4+:CHIPS] = board.we_n;
      pins[64*5+:CHIPS] = board.dq_oe;
      pins[64*6+:2*CHIPS] = board.dqm;
      pins[64*8+:2*CHIPS] = board.ba;
      pins[64*10+:13*CHIPS] = board.a;
      $fwrite(pin_file, "%u", pins);
`ifndef VERILATOR
      if (^{pins, board.dq_o, request_ready, write_ready, response_valid, response, ready, busy, hit_count,
            miss_count, reopen_count, conflict_count, stall_count} === 1'bx)
        unknowns = unknowns + 1;
`endif

      taken = offered && (is_write ? write_ready : request_ready);
      quiet = taken ? 0 : quiet + 1;
      if (taken && !is_write) requests = requests + 1;
      if (requests != 0) elapsed = elapsed + 1;
      if (response_valid && response_ready && !rst) begin
        padded = response;
        $fwrite(response_file, "%u", padded);
        responses = responses + 1;
        cycles = elapsed;
        if (responses <= requests) quiet = 0;
      end
      hung = quiet > patience;

      clk  = 1;
      #(HALF_PERIOD_PS / 1000.0);
      clk = 0;
      if (taken) begin
        offered = 0;
        next = next + 1;
      end
    end
  endtask

  always begin
    wait (batch != finished);
    $sformat(name, "stimulus%0d.bin", batch);
    stimulus_file = $fopen(name, "rb");
    if (count != 0) status = $fread(records, stimulus_file, 0, count);
    $fclose(stimulus_file);
    $sformat(name, "responses%0d.bin", batch);
    response_file = $fopen(name, "wb");
    $sformat(name, "pins%0d.bin", batch);
    pin_file = $fopen(name, "wb");

    next = 0;
    if (reset_clocks != 0) {requests, responses, elapsed, cycles} = 0;
    // A single call, because Verilator copies a task's body to every caller.
    status = drain ? TAIL_CLOCKS : 0;
    while (!hung && (reset_clocks != 0 || next < count || status != 0)) begin
      rst = reset_clocks != 0;
      if (rst) reset_clocks = reset_clocks - 1;
      else if (next == count && !busy && responses >= requests) status = status - 1;
      tick;
    end

    $fclose(response_file);
    $fclose(pin_file);
    {hits, misses, reopens} = {hit_count, miss_count, reopen_count};
    {conflicts, stalls} = {conflict_count, stall_count};
    finished = batch;
  end
endmodule
