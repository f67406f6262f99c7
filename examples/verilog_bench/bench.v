// Loads a small volume through the write port, then fetches and checks a quality sample at every voxel.
//
//   voxmem verilog --chips 8 --out generated
//   iverilog -s bench -o bench.vvp bench.v generated/*.v && vvp bench.vvp
`timescale 1ns / 1ps
module bench;
  localparam [15:0] NX = 20, NY = 5, NZ = 3;
  localparam COUNT = NX * NY * NZ;

  reg clk = 0, rst = 1;
  always #5 clk = !clk;
  initial #20 rst = 0;

  // The n-th voxel's position, x fastest, in the layout of voxmem_ports.md.
  function [47:0] point(input integer n);
    begin
      point[15:0]  = n % NX;
      point[31:16] = n / NX % NY;
      point[47:32] = n / NX / NY;
    end
  endfunction

  function integer clamp(input integer at, input integer size);
    clamp = at < 0 ? 0 : at < size ? at : size - 1;
  endfunction

  // The volume. A neighbour outside it takes the nearest edge voxel's value.
  function [15:0] voxel(input integer x, input integer y, input integer z);
    voxel = 1 + clamp(x, NX) + 100 * clamp(y, NY) + 10000 * clamp(z, NZ);
  endfunction

  // Where voxel i of a response lies along an axis, from the reference point. Class i / 8 is S, VX, VY or VZ.
  function integer offset(input integer i, input integer axis);
    if (i / 8 == axis + 1) offset = i[axis] ? 2 : -1;
    else offset = i[axis];
  endfunction

  integer written = 0, requested = 0, answered = 0, wrong = 0, i, x, y, z;
  wire [47:0] at = point(written);
  wire write_valid = !rst && written < COUNT;
  wire request_valid = written == COUNT && requested < COUNT;
  wire write_ready, request_ready, response_valid;
  wire [511:0] response;
  wire [47:0] hits, misses;

  voxmem_board board (
      .clk(clk), .rst(rst), .extent({NZ, NY, NX}), .quality(1'b1), .ready(), .busy(),
      .write__payload({voxel(at[15:0], at[31:16], at[47:32]), at}),
      .write__valid(write_valid), .write__ready(write_ready),
      .request__payload(point(requested)), .request__valid(request_valid), .request__ready(request_ready),
      .response__payload(response), .response__valid(response_valid), .response__ready(1'b1),
      .counters__hits(hits), .counters__misses(misses),
      .counters__reopens(), .counters__conflicts(), .counters__stalls()
  );

  always @(posedge clk) begin
    if (write_valid && write_ready) written <= written + 1;
    if (request_valid && request_ready) requested <= requested + 1;
    if (response_valid) begin
      x = answered % NX;
      y = answered / NX % NY;
      z = answered / NX / NY;
      for (i = 0; i < 32; i = i + 1)
        if (response[16*i+:16] !== voxel(x + offset(i, 0), y + offset(i, 1), z + offset(i, 2)))
          wrong = wrong + 1;
      answered <= answered + 1;
    end
    if (answered == COUNT) begin
      if (wrong != 0) $fatal(1, "FAIL: %0d wrong voxels", wrong);
      $display("PASS: %0d samples, %0d page hits, %0d misses", answered, hits, misses);
      $finish;
    end
  end

  initial begin
    #1_000_000;
    $fatal(1, "FAIL: only %0d answers after 1 ms", answered);
  end
endmodule
