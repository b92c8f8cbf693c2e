--- Tests of twice.
-- @module twice_spec
describe("twice", function()
  it("doubles", function() assert.are.equal(42, require "twice"(21)) end)
  it("refuses a table", function() assert.has_error(function() require "twice" {} end) end)
end)
